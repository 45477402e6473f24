// The scalar unit's bit counts, and its hints to the caches.
#pragma once

#include "intrinsics.h"

namespace AscendC {

template <int countValue>
AQ_INLINE int64_t GetBitCount(uint64_t valueIn)
{
    static_assert(countValue == 0 || countValue == 1, "a bit is 0 or 1");
    return countValue ? bcnt1(valueIn) : bcnt0(valueIn);
}

template <int countValue>
AQ_INLINE int64_t GetSFFValue(uint64_t valueIn)
{
    static_assert(countValue == 0 || countValue == 1, "a bit is 0 or 1");
    return countValue ? sff1(valueIn) : sff0(valueIn);
}

AQ_INLINE int64_t CountLeadingZero(uint64_t valueIn) { return clz(valueIn); }
AQ_INLINE int64_t CountBitsCntSameAsSignBit(int64_t valueIn) { return sflbits(valueIn); }

// Their names before CANN 9.
template <int countValue>
inline constexpr auto ScalarGetCountOfValue = GetBitCount<countValue>;
template <int countValue>
inline constexpr auto ScalarGetSFFValue = GetSFFValue<countValue>;
inline constexpr auto ScalarCountLeadingZero = CountLeadingZero;

// For a division without a divide: n / divisor is (the high half of n * magic, plus n) >> shift.
template <typename T>
AQ_INLINE void GetUintDivMagicAndShift(T& magic, T& shift, T divisor)
{
    static_assert(aqemu::IS_ONE_OF<T, uint32_t, uint64_t>, "GetUintDivMagicAndShift takes uint32_t or uint64_t");
    AQ_CHECK(static_cast<std::make_signed_t<T>>(divisor) > 0, ARGUMENT,
             "GetUintDivMagicAndShift is given a divisor of %lu; it must be positive as a signed number",
             uint64_t{divisor});
    shift = 64 - clz(divisor - 1);
    magic = (static_cast<unsigned __int128>((1ULL << shift) - divisor) << 8 * sizeof(T)) / divisor + 1;
}

template <typename T>
AQ_INLINE uint64_t GetScalarBitcodeValue(T scalarValue)
{
    uint64_t bits = 0;
    std::memcpy(&bits, &scalarValue, sizeof(T));
    return bits;
}

template <typename T, typename U>
AQ_INLINE U GetScalarBitcodeValue(T scalarValue)
{
    return aqemu::BitCast<U>(scalarValue);
}

template <int count = 1>
AQ_INLINE void Nop()
{
    if constexpr (aqemu::ARCH == 3510 && count > 0) {
        PipeBarrier<PIPE_ALL>();
    }
}

// A preload changes no value, and the timing model gives it no credit.
template <typename T>
AQ_INLINE void DataCachePreload(const GlobalTensor<uint64_t>&, const T)
{
    static_assert(aqemu::IS_ONE_OF<T, int16_t, int64_t>, "DataCachePreload's offset is an int16_t or an int64_t");
}

AQ_INLINE void ICachePreLoad(const int64_t preFetchLen)
{
    AQ_CHECK(aqemu::ARCH == 2002 || (0 <= preFetchLen && preFetchLen <= 8), ARGUMENT,
             "ICachePreLoad is asked for %ld units of 2 KiB, and the instruction cache has 8", preFetchLen);
}

AQ_INLINE int64_t GetICachePreloadStatus() { return 0; }

}  // namespace AscendC
