// AscendC::Std, CANN's small standard library. Most of it behaves as the host's does.
#pragma once

#include <tuple>
#include <utility>

#include "intrinsics.h"

namespace AscendC::Std {

using std::add_const, std::add_const_t, std::add_cv, std::add_cv_t, std::add_volatile, std::add_volatile_t;
using std::add_lvalue_reference, std::add_lvalue_reference_t, std::add_rvalue_reference, std::add_rvalue_reference_t;
using std::add_pointer, std::add_pointer_t, std::decay, std::decay_t, std::declval, std::forward, std::move;
using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
using std::get, std::ignore, std::make_tuple, std::tie, std::tuple, std::tuple_element, std::tuple_size;
using std::index_sequence, std::make_index_sequence, std::forward_as_tuple, std::tuple_size_v;
using std::is_array, std::is_array_v, std::is_base_of, std::is_base_of_v, std::is_class, std::is_class_v;
using std::is_const, std::is_const_v, std::is_convertible, std::is_convertible_v, std::is_void, std::is_void_v;
using std::is_integral, std::is_integral_v, std::is_pointer, std::is_pointer_v, std::is_reference, std::is_reference_v;
using std::remove_const, std::remove_const_t, std::remove_cv, std::remove_cv_t;
using std::remove_pointer, std::remove_pointer_t, std::remove_reference, std::remove_reference_t;
using std::remove_volatile, std::remove_volatile_t;

template <size_t value>
using Int = integral_constant<size_t, value>;

template <typename T>
using remove_cvref_t = remove_cv_t<remove_reference_t<T>>;

template <typename T, typename U>
using IsSame = is_same<T, U>;

template <typename T, typename... Choices>
constexpr bool is_one_of_v = aqemu::IS_ONE_OF<T, Choices...>;

template <typename T, typename... Choices>
using is_one_of = bool_constant<is_one_of_v<T, Choices...>>;

// It counts half, and not bfloat16_t.
template <typename T>
constexpr bool is_floating_point_v = std::is_floating_point_v<T> || is_same_v<remove_cv_t<T>, half>;

template <typename T>
using is_floating_point = bool_constant<is_floating_point_v<T>>;

template <typename T>
struct is_tuple : false_type {};

template <typename... Types>
struct is_tuple<tuple<Types...>> : true_type {};

template <typename T>
constexpr bool is_tuple_v = is_tuple<T>::value;

using aqemu::builtin::max, aqemu::builtin::min;

template <typename T>
AQ_INLINE T sqrt(const T src)
{
    static_assert(aqemu::ARCH == 3510 && aqemu::IS_ONE_OF<T, float, int64_t>,
                  "only the ascend950 has Std::sqrt, for float and int64_t");
    return aqemu::builtin::sqrt(src);
}

template <typename T>
AQ_INLINE T abs(const T src)
{
    static_assert(aqemu::ARCH == 3510 && aqemu::IS_ONE_OF<T, int8_t, int16_t, int32_t, int64_t, float>,
                  "only the ascend950 has Std::abs, for signed integers and float");
    return aqemu::builtin::abs(src);
}

}  // namespace AscendC::Std
