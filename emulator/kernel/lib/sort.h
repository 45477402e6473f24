// Sorting. The instructions work on records of 8 bytes: a score in the low bytes, and an index in the high four.
#pragma once

#include "call.h"
#include "tilings.h"

namespace AscendC {

constexpr int32_t MRG_SORT_ELEMENT_LEN = 4;

struct MrgSort4Info {
    MrgSort4Info() = default;
    AQ_INLINE MrgSort4Info(const uint16_t lengths[MRG_SORT_ELEMENT_LEN], bool suspends, uint16_t valid, uint16_t times)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(suspends),
          validBit(valid),
          repeatTimes(times)
    {
    }

    uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint16_t repeatTimes = 1;
};

template <typename T>
struct MrgSortSrcList {
    MrgSortSrcList() = default;
    AQ_INLINE MrgSortSrcList(AQ_TENSORS2(first, second), AQ_TENSORS2(third, fourth))
        : src1(first), src2(second), src3(third), src4(fourth)
    {
    }

    LocalTensor<T> src1, src2, src3, src4;
};

}  // namespace AscendC

namespace aqemu::lib {

constexpr uint32_t RECORD_BYTES = 8;
constexpr uint32_t SORTED_AT_ONCE = 32;

#define AQ_SORTS(Name, T) AQ_TAKES(Name, T, FLOATS, FLOATS, 0)

// A NaN is the greatest, unless it is to come first in either order.
AQ_INLINE bool Precedes(Real a, Real b, bool descends, bool nanFirst = false)
{
    return a != a || b != b ? (descends || nanFirst ? b == b : a == a) : descends ? a > b : a < b;
}

// The columns of each row in the order of its keys, with ties as they stand. One undefined key spoils its row.
AQ_INLINE Matrix Order(const Matrix& keys, bool descends, bool nanFirst = false)
{
    const uint32_t length = keys.columns;
    const Matrix order = AQ_MATRIX(keys.rows, length, Number{Real(c)});
    const Matrix spoilt = RowSums(keys);
    for (uint32_t run = 1; run < length; run *= 2) {
        const Matrix runs = order;
        for (uint32_t row = 0; row < keys.rows; ++row) {
            const auto key = [&](uint32_t at) AQ_LAMBDA { return keys(row, runs(row, at).value).value; };
            for (uint32_t at = 0, left = 0, right = 0, middle = 0, end = 0; at < length; ++at) {
                if (at == end) {
                    left = at, right = middle = Smaller(at + run, length), end = Smaller(at + 2 * run, length);
                }
                const bool later =
                    left == middle || (right < end && Precedes(key(right), key(left), descends, nanFirst));
                order(row, at) = {runs(row, later ? right++ : left++).value, spoilt[row].undefined};
            }
        }
    }
    return order;
}

AQ_INLINE Matrix InOrder(const Matrix& values, const Matrix& order)
{
    return AQ_MATRIX(order.rows, order.columns,
                     order(r, c).undefined != 0 ? order(r, c) : values(r, order(r, c).value));
}

// The values of scores that were read as bits, or of records.
AQ_INLINE Matrix Scores(const Matrix& codes, const Codec& type)
{
    const uint64_t own = vec::LeadingBits(type.bits, 0);
    return AQ_MATRIX(codes.rows, codes.columns,
                     Number{type.decode(Bits(codes(r, c).value) & own), codes(r, c).undefined & own});
}

AQ_INLINE Tensor Records(const LocalView& tensor) { return LocalTensor<uint64_t>(tensor); }

// The two bytes after a half are reserved.
template <typename T>
AQ_INLINE void SortGroups(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const Tensor& indices, int32_t times)
{
    AQ_SORTS(Sort32, T);
    CheckRange("Sort32", "repeatTime", times, 0, AscendC::MAX_REPEAT_TIMES);
    vec::CheckNotEmpty("Sort32", times == 0);
    const Extent extent(times, SORTED_AT_ONCE);
    Call call("Sort32", times * SORTED_AT_ONCE, nullptr, {}, true);
    const Matrix low = call.Read(Raw(scores), extent);
    const Matrix high = call.Read(indices, extent);
    const Matrix records =
        AQ_MATRIX(times, SORTED_AT_ONCE,
                  Number{low(r, c).value + high(r, c).value * 0x1p32L,
                         low(r, c).undefined | (sizeof(T) == 2 ? 0xFFFF0000 : 0) | high(r, c).undefined << 32});
    call.Write(Records(dst), InOrder(records, Order(Scores(low, CODEC<T>), true)));
}

// Always takes the greatest head, so lists that are not sorted give what the device gives.
AQ_INLINE void Merge(const Tensor& dst, const LocalView (&lists)[4], const AscendC::MrgSort4Info& params)
{
    const uint32_t valid = params.validBit;
    const uint32_t times = params.repeatTimes;
    AQ_CHECK(valid == 3 || valid == 7 || valid == 15, ARGUMENT, "MrgSort is given a validBit of %u, not 3, 7 or 15",
             valid);
    CheckRange("MrgSort", "repeatTimes", times, 0, valid == 15 && !params.ifExhaustedSuspension ? 255 : 1);
    vec::CheckNotEmpty("MrgSort", times == 0);
    uint32_t lengths[4];
    uint32_t total = 0;
    for (uint32_t list = 0; list < 4; ++list) {
        total += lengths[list] = valid >> list & 1 ? params.elementLengths[list] : 0;
        CheckRange("MrgSort", "list length", lengths[list], 0, 4095);
    }
    Call call("MrgSort", times * total, nullptr, {}, true);
    const auto read = [&](uint32_t list) AQ_LAMBDA {
        return lengths[list] == 0 ? 0
                                  : call.Read(Records(lists[list]), {times, lengths[list], total}, APART, RECORD_BYTES);
    };
    const Matrix records[] = {read(0), read(1), read(2), read(3)};
    const Matrix scores[] = {Scores(records[0], dst.type), Scores(records[1], dst.type), Scores(records[2], dst.type),
                             Scores(records[3], dst.type)};
    const Matrix merged(times, total);
    auto& taken = Sanitizer().mergedCounts;
    uint32_t count = 0;
    for (uint32_t row = 0; row < times; ++row) {
        std::memset(taken, 0, sizeof(taken));
        uint64_t spoilt = 0;
        for (bool stops = false; !stops && count < (row + 1) * total;) {
            int best = -1;
            for (int list = 0; list < 4; ++list) {
                if (taken[list] < lengths[list]) {
                    const Number& head = scores[list](row, taken[list]);
                    spoilt |= head.undefined != 0 ? ALL_BITS : 0;
                    best = best < 0 || Precedes(head.value, scores[best](row, taken[best]).value, true) ? list : best;
                }
            }
            merged[count] = records[best](row, taken[best]++);
            merged[count++].undefined |= spoilt;
            stops = params.ifExhaustedSuspension && taken[best] == lengths[best];
        }
    }
    call.Write(Records(dst), Reshaped(merged, 1, count));
}

}  // namespace aqemu::lib

namespace AscendC {

template <typename T>
AQ_INLINE constexpr uint32_t GetSortLen(const uint32_t elemCount)
{
    return elemCount * (aqemu::ARCH == 2002 ? 8 : aqemu::lib::RECORD_BYTES / sizeof(T));
}

template <typename T>
AQ_INLINE constexpr uint32_t GetSortOffset(const uint32_t elemOffset)
{
    return GetSortLen<T>(elemOffset);
}

AQ_INLINE void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth)
{
    aqemu::Stall<aqemu::Pipe::V>();
    const auto& taken = aqemu::Sanitizer().mergedCounts;
    first = taken[0], second = taken[1], third = taken[2], fourth = taken[3];
}

// clang-format off
#define AQ_INDICES(name) const LocalTensor<uint32_t>& name

AQ_LIBRARY((typename T), Sort32, (AQ_TENSORS2(dst, scores), AQ_INDICES(indices), const int32_t repeatTime),
    SortGroups(dst, scores, indices, repeatTime))

AQ_LIBRARY((typename T), MrgSort, (AQ_TENSOR(dst), const MrgSortSrcList<T>& src, const MrgSort4Info& params),
    AQ_SORTS(MrgSort, T);
    Merge(dst, {src.src1, src.src2, src.src3, src.src4}, params))

AQ_LIBRARY((typename T, bool isExhaustedSuspension = false), MrgSort,
           (AQ_TENSOR(dst), const MrgSortSrcList<T>& src, const uint16_t lengths[4], uint32_t sortedNum[4],
            uint16_t validBit, const int32_t repeatTime),
    MrgSort(dst, src, {lengths, isExhaustedSuspension, validBit, static_cast<uint16_t>(repeatTime)});
    if (isExhaustedSuspension) {
        aqemu::Stall<aqemu::Pipe::V>();
        for (int list = 0; list < 4; ++list) {
            sortedNum[list] = aqemu::Sanitizer().mergedCounts[list];
        }
    })

// These SoCs sort scores as they are, so the result is the source itself.
AQ_LIBRARY((typename T), Concat, (LocalTensor<T>& concat, AQ_TENSORS2(src, tmp), const int32_t repeatTime),
    AQ_SORTS(Concat, T);
    CheckRange("Concat", "repeatTime", repeatTime, 0, MAX_REPEAT_TIMES);
    concat = src)

AQ_LIBRARY((typename T, bool isFullSort), Sort,
           (AQ_TENSORS2(dst, scores), AQ_INDICES(indices), AQ_TENSOR(tmp), const int32_t repeatTime),
    SortGroups(dst, scores, indices, repeatTime);
    if (const uint32_t count = repeatTime * SORTED_AT_ONCE; isFullSort && repeatTime > 1) {
        PipeBarrier<PIPE_V>();
        Call call("Sort's merging", count, &tmp, {count * RECORD_BYTES, count * RECORD_BYTES}, true);
        const Matrix records = call.Read(Records(dst), count, IN_PLACE);
        call.Write(Records(dst), InOrder(records, Order(Scores(records, CODEC<T>), true)));
    })

// A repeat is 32 records, as in CANN's header.
AQ_LIBRARY((typename T), Extract, (AQ_TENSOR(scores), AQ_INDICES(indices), AQ_TENSOR(sorted), const int32_t repeatTime),
    AQ_SORTS(Extract, T);
    CheckRange("Extract", "repeatTime", repeatTime, 0, MAX_REPEAT_TIMES);
    const uint32_t count = repeatTime * SORTED_AT_ONCE;
    Call call("Extract", count);
    const Matrix records = call.Read(Records(sorted), count, IN_PLACE);
    call.Write(Raw(scores), records);
    call.Write(indices, AQ_MATRIX(1, count, Number{Real(Bits(records[c].value) >> 32), records[c].undefined >> 32})))
#undef AQ_INDICES

enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };
enum class TopKAlgo { RADIX_SELECT, MERGE_SORT };
enum class TopKOrder { UNSET, LARGEST, SMALLEST };
struct TopKConfig { TopKAlgo algo = TopKAlgo::MERGE_SORT; TopKOrder order = TopKOrder::UNSET; bool sorted = true; };
struct TopKInfo { int32_t outter = 1, inner, n; };
inline constexpr TopKConfig defaultTopKConfig = {};

// The small mode packs its results and has indices for each row. The ascend310p also sorts the padding.
AQ_WITH_TEMPORARY((typename T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
                   TopKMode mode = TopKMode::TOPK_NORMAL, AQ_CONFIG(TopKConfig) config = defaultTopKConfig), TopK,
                  (AQ_TENSOR(values), const LocalTensor<int32_t>& indices, AQ_TENSOR(src),
                   const LocalTensor<int32_t>& srcIndices, const LocalTensor<bool>& finished),
                  (const int32_t k, const TopkTiling&, const TopKInfo& shape, const bool isLargest = true),
    constexpr bool BY_RADIX = config.algo == TopKAlgo::RADIX_SELECT;
    AQ_TAKES(TopK, T, BY_RADIX ? NUMBERS : FLOATS, FLOATS, FLOATS);
    constexpr bool SMALL = mode == TopKMode::TOPK_NSMALL;
    AQ_CHECK(!SMALL || !isHasfinish, UNSUPPORTED, "TopK's small mode has no finished rows");
    CheckRange("TopK", "inner", shape.inner, SORTED_AT_ONCE, SMALL ? SORTED_AT_ONCE : BY_RADIX ? INT32_MAX : 4096);
    AQ_CHECK(shape.inner % SORTED_AT_ONCE == 0, MISALIGNED, "TopK needs an inner length that is a multiple of 32");
    CheckRange("TopK", "n", shape.n, 1, shape.inner);
    CheckRange("TopK", "k", k, 1, shape.n);
    const Extent extent(shape.outter, aqemu::ARCH == 2002 ? shape.inner : shape.n, shape.inner);
    Call call("TopK", extent, tmp, {uint64_t{RECORD_BYTES} * shape.inner * (SMALL ? shape.outter : 2)});
    const Matrix codes = call.Read(Raw(src), extent);
    const bool descends = config.order == TopKOrder::UNSET ? isLargest : config.order == TopKOrder::LARGEST;
    const Matrix best = Columns(Order(Scores(codes, CODEC<T>), descends, true), k);
    const Extent indexed = {SMALL ? extent.rows : 1, extent.columns, extent.pitch};
    const Matrix places = isInitIndex ? InOrder(call.Read(srcIndices, indexed), best) : best;
    const Matrix over = isHasfinish ? call.Read(finished, {extent.rows, 1}) : 0;
    call.Write(Raw(values), InOrder(codes, best), SMALL ? k : Raw(values).Padded(k));
    call.Write(indices, Apply(AQ_FORMULA(y != 0 ? z : x), places, over, shape.n), SMALL ? k : Raw(indices).Padded(k));
    if (isReuseSrc && aqemu::ARCH == 3510 && std::is_same_v<T, float>) {
        call.Reuse(src, extent);
    })

#if __NPU_ARCH__ == 3510
enum class SortType { RADIX_SORT, MERGE_SORT };
struct SortConfig { SortType type = SortType::RADIX_SORT; bool isDescend = false; };
inline constexpr SortConfig DEFAULT_SORT_CONFIG = {};

// Leaves `call` and `order` for the indices, which `reads` has fetched by then.
#define AQ_SORT_VALUES(reads)                                                                                        \
    AQ_TAKES(Sort, T, config.type == SortType::RADIX_SORT ? NUMBERS : FLOATS, 0, 0);                                 \
    Call call("Sort", count, tmp, {uint64_t{RECORD_BYTES} * count});                                                 \
    AQ_CHECK(config.type == SortType::RADIX_SORT || count % SORTED_AT_ONCE == 0, ARGUMENT,                           \
             "Sort by merging needs a multiple of 32 elements, and is given %u", count);                             \
    const Matrix codes = call.Read(Raw(src), count);                                                                 \
    const Matrix order = Order(Scores(codes, CODEC<T>), config.isDescend);                                           \
    reads;                                                                                                           \
    call.Write(Raw(dst), InOrder(codes, order));                                                                     \
    if (isReuseSource) {                                                                                             \
        call.Reuse(src, count);                                                                                      \
    }
#define AQ_SORT_OPTIONS bool isReuseSource = false, AQ_CONFIG(SortConfig) config = DEFAULT_SORT_CONFIG

AQ_WITH_TEMPORARY((typename T, AQ_SORT_OPTIONS), Sort, (AQ_TENSORS2(dst, src)), (uint32_t count), AQ_SORT_VALUES())
AQ_WITH_TEMPORARY((typename T, AQ_SORT_OPTIONS), Sort,
                  (AQ_TENSOR(dst), const LocalTensor<uint32_t>& indices, AQ_TENSOR(src)), (uint32_t count),
    AQ_SORT_VALUES() call.Write(indices, order))
AQ_WITH_TEMPORARY((typename T, typename U, AQ_SORT_OPTIONS), Sort,
                  (AQ_TENSOR(dst), const LocalTensor<U>& indices, AQ_TENSOR(src), const LocalTensor<U>& srcIndices),
                  (uint32_t count),
    AQ_TAKES(Sort of indices, U, INTS32 | INTS64, 0, 0);
    AQ_SORT_VALUES(const Matrix given = call.Read(srcIndices, count)) call.Write(indices, InOrder(given, order)))
#undef AQ_SORT_OPTIONS
#undef AQ_SORT_VALUES
#endif
#undef AQ_SORTS
// clang-format on

}  // namespace AscendC
