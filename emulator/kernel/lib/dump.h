// Prints tensors, in the form that CANN's page shows.
#pragma once

#include <cstdio>

#include "../compat/shape_info.h"
#include "call.h"

namespace aqemu::lib {

template <typename T>
constexpr const char* TypeName()
{
    // In the order of vec::TYPES.
    constexpr const char* NAMES[] = {"int8",       "uint8",  "int16",   "uint16",   "int32",       "uint32",
                                     "int64",      "uint64", "float16", "bfloat16", "float32",     "",
                                     "",           "",       "bool",    "hifloat8", "float8_e5m2", "float8_e4m3fn",
                                     "float8_e8m0"};
    return NAMES[__builtin_ctz(TYPES<T>)];
}

// Prints one entry of the first axis after another. "-" is beyond the dump, and "?" was never written.
AQ_INLINE void Print(const Matrix& values, bool whole, const uint32_t* shape, uint32_t rank, uint32_t& next)
{
    const int out = fileno(stdout);
    if (rank > 0) {
        dprintf(out, "[");
        for (uint32_t index = 0; index < *shape; ++index) {
            dprintf(out, "%s", index == 0 ? "" : rank > 1 ? ",\n" : ", ");
            Print(values, whole, shape + 1, rank - 1, next);
        }
        dprintf(out, "]");
    } else if (const uint32_t at = next++; at >= values.Size() || values[at].undefined != 0) {
        dprintf(out, at >= values.Size() ? "-" : "?");
    } else {
        dprintf(out, "%.*Lf", whole ? 0 : 6, values[at].value);
    }
}

template <typename T>
AQ_INLINE Number Peek(const LocalTensor<T>& tensor, uint32_t index)
{
    uint64_t code = 0;
    uint64_t undefined = 0;
    Issue(Pipe::S, "DumpTensor");
    const uint8_t* ub = Reach("DumpTensor", tensor, (index + 1) * sizeof(T)) + index * sizeof(T);
    Sanitizer().Read(ub, &code, &undefined, sizeof(T));
    return {Decode<T>(code), undefined};
}

template <typename T>
AQ_INLINE Number Peek(const AscendC::GlobalTensor<T>& tensor, uint32_t index)
{
    AnnounceUncached(tensor.GetPhyAddr(index), Effect::READ);
    return {Decode<T>(BitCast<BitsOf<T>>(*tensor.GetPhyAddr(index)))};
}

// It waits for all pipes, as on the device. There, a dump of over 30 KiB is dropped.
template <typename Dumped>
AQ_INLINE void Dump(const Dumped& tensor, uint32_t label, uint32_t count, const uint32_t* shape, uint32_t rank)
{
    using T = typename Dumped::PrimType;
    constexpr vec::Types PLAIN = NUMBERS | TYPES<bool>;
    AQ_TAKES(DumpTensor, T, PLAIN | vec::FLOATS8, PLAIN, PLAIN);
#if !defined(ASCENDC_DUMP) || ASCENDC_DUMP != 0
    CheckRange("DumpTensor", "size in bytes", uint64_t{count} * sizeof(T), 0, 30 * 1024);
    AscendC::PipeBarrier<PIPE_ALL>();
    const Matrix values = AQ_MATRIX(1, count, Peek(tensor, c));
    constexpr bool IN_UB = vec::IS_TENSOR<Dumped>;
    const uint64_t address = (uint64_t)tensor.GetPhyAddr(0) - (IN_UB ? reinterpret_cast<uint64_t>(thisCore->ub) : 0);
    dprintf(fileno(stdout), "DumpTensor: desc=%u, addr=%lx, data_type=%s, position=%s, dump_size=%u\n", label, address,
            TypeName<T>(), IN_UB ? "UB" : "GM", count);
    uint32_t next = 0;
    Print(values, std::is_integral_v<T>, shape, rank, next);
    dprintf(fileno(stdout), "\n");
#endif
}

}  // namespace aqemu::lib

namespace AscendC {

// clang-format off
#define AQ_DUMPS(Kind)                                                                                                \
    AQ_LIBRARY((typename T), DumpTensor, (const Kind<T>& tensor, uint32_t desc, uint32_t dumpSize),                   \
        Dump(tensor, desc, dumpSize, &dumpSize, 1))                                                                   \
    AQ_LIBRARY((typename T), DumpTensor,                                                                              \
               (const Kind<T>& tensor, uint32_t desc, uint32_t dumpSize, const ShapeInfo& info),                      \
        Dump(tensor, desc, dumpSize, info.shape, info.shapeDim))                                                      \
    AQ_LIBRARY((typename T), DumpAccChkPoint,                                                                         \
               (const Kind<T>& tensor, uint32_t index, uint32_t skip, uint32_t dumpSize),                             \
        DumpTensor(tensor[skip], index, dumpSize))
AQ_DUMPS(LocalTensor)
AQ_DUMPS(GlobalTensor)
#undef AQ_DUMPS
// clang-format on

}  // namespace AscendC
