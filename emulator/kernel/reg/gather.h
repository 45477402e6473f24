// Moves of single elements by index: between UB and a register, and inside a register.
#pragma once

#include "elements.h"

namespace aqemu {

// Whether Gather and Scatter take these indices for elements of type T, in a register of `registers` parts.
template <typename T, int registers, typename Indices, typename Index = typename Indices::ActualT>
constexpr bool IS_INDEX_FOR = sizeof(T) == 8 ? std::is_same_v<Index, uint32_t> ||
                                                   (std::is_same_v<Index, uint64_t> && Indices::REG_NUM >= registers)
                                             : std::is_same_v<Index, UnsignedOfSize<sizeof(T) == 4 ? 4 : 2>>;

// An undefined value can be followed through a register, but not through an address.
template <typename Indices, typename Selection>
AQ_INLINE void CheckIndex(const char* name, const Indices& indices, const Selection& selected, int lane)
{
    AQ_CHECK(!selected.MaySelect(lane) || !indices.IsUndefined(lane), UNINITIALISED,
             "index %d of %s comes from memory that was never written", lane, name);
}

// Stores each selected element i at base[place(i)]. If T is narrower than the elements, it takes their low bytes.
template <typename T, typename Values, typename Place>
AQ_INLINE void StoreElements(const char* name, T* base, Values values, const Values& selected, Place place,
                             const void* owner)
{
    values.DependOn(selected);
    for (int i = 0; i < values.COUNT; ++i) {
        if (selected.MaySelect(i)) {
            for (int other = 0; CHECKED && other < i; ++other) {
                AQ_CHECK(!selected.Selects(i) || !selected.Selects(other) || place(other) != place(i), ARGUMENT,
                         "%s stores elements %d and %d at one address, and the device may keep either", name, other, i);
            }
            values.SpoilIf(selected.IsUndefined(i), i);
            values.Store(base + place(i), i, sizeof(T), owner);
        }
    }
}

}  // namespace aqemu

namespace AscendC::Reg {

// Bytes widen to 16 bits with zeros, whatever their sign. Only the low 32 bits of an index count.
template <typename T0 = DefaultType, typename T1, typename T2 = DefaultType, typename T3, typename T4>
AQ_INLINE void Gather(T3& dstReg, T1* baseAddr, T4& index, MaskReg& mask)
{
    AQ_TIMED({"Gather"});
    using namespace aqemu;
    using E = ElementOf<T0, T3>;
    static_assert(takes::REALS<T1> && (sizeof(T1) == 1 ? sizeof(E) == 2 && std::is_integral_v<E> &&
                                                             std::is_signed_v<E> == std::is_signed_v<T1>
                                                       : std::is_same_v<E, T1>),
                  "Gather does not take this source type for this register");
    static_assert(IS_INDEX_FOR<T1, T3::REG_NUM, T4>, "Gather does not take these indices for this type");
    IssueAt("Gather", baseAddr, BLOCK_BYTES);
    const Elements<ElementOf<T2, T4>, T4::REG_NUM> indices(index);
    const ElementsOf<T3> selected(mask);
    ElementsOf<T3> loaded;
    for (int i = 0; i < loaded.COUNT; ++i) {
        CheckIndex("Gather", indices, selected, i);
        if (selected.Selects(i)) {
            loaded.Load(i, baseAddr + static_cast<uint32_t>(indices.value[i]), sizeof(T1), &dstReg);
        }
        loaded.SpoilIf(selected.IsUndefined(i), i);
    }
    loaded.DependOn(indices, selected);
    loaded.Give(dstReg);
}

// Of bytes, it stores only the even ones.
template <typename T = DefaultType, typename U = DefaultType, typename S, typename V>
AQ_INLINE void Scatter(T* baseAddr, S& srcReg, V& index, MaskReg& mask)
{
    AQ_TIMED({"Scatter"});
    using namespace aqemu;
    static_assert(takes::REALS<ElementOf<T, S>>, "Scatter does not take this type");
    static_assert(IS_INDEX_FOR<T, S::REG_NUM, V>, "Scatter does not take these indices for this type");
    using Values = Elements<std::conditional_t<sizeof(T) == 1, uint16_t, T>, S::REG_NUM>;
    IssueAt("Scatter", baseAddr, BLOCK_BYTES);
    const Elements<ElementOf<U, V>, V::REG_NUM> indices(index);
    const Values selected(mask);
    Values values(srcReg);
    values.DependOn(indices);
    for (int i = 0; i < values.COUNT; ++i) {
        CheckIndex("Scatter", indices, selected, i);
    }
    const auto place = [&](int i) AQ_LAMBDA { return static_cast<uint32_t>(indices.value[i]); };
    StoreElements("Scatter", baseAddr, values, selected, place, &srcReg);
}

// Indices wrap around.
template <typename T = DefaultType, typename U = DefaultType, typename S, typename V>
AQ_INLINE void Gather(S& dstReg, S& srcReg, V& indexReg)
{
    AQ_TIMED({"Gather from a register"});
    using namespace aqemu;
    using E = ElementOf<T, S>;
    static_assert(sizeof(E) < 8 && S::REG_NUM == 1,
                  "Gather from a register takes neither 64-bit elements nor RegTraitNumTwo");
    static_assert(std::is_same_v<ElementOf<U, V>, BitsOf<E>>,
                  "Gather from a register takes unsigned indices as wide as its elements");
    const ElementsOf<S> source(srcReg);
    const ElementsOf<V> indices(indexReg);
    ElementsOf<S> picked;
    for (int i = 0; i < picked.COUNT; ++i) {
        picked.Copy(i, source, indices.value[i] % source.COUNT);
        picked.SpoilIf(indices.IsUndefined(i), i);
    }
    picked.DependOn(source, indices);
    picked.Give(dstReg);
}

}  // namespace AscendC::Reg
