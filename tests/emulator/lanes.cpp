// Prints a digest of each lane function's results, for one width of host vector.
#include <cstdio>
#include <initializer_list>

#include "simd/lane_math.h"

using namespace aqemu;
using namespace aqemu::lane;

constexpr int SIZE = 1 << 16;
alignas(64) uint8_t operands[3][SIZE];

template <typename T>
void Print(const char* name, Bytes (*function)(Bytes, Bytes, Bytes, Modes))
{
    uint64_t digest = 0;
    for (const bool saturate : {false, true}) {
        for (int i = 0; i < SIZE; i += VECTOR_BYTES) {
            const auto load = [i](int k) { return *reinterpret_cast<Bytes*>(operands[k] + i); };
            const Bytes result = function(load(0), load(1), load(2), {saturate, saturate});
            for (int k = 0; k < VECTOR_BYTES; ++k) {
                digest = digest * 1099511628211 + result[k];
            }
        }
    }
    std::printf("%s of %zu bytes: %lx\n", name, sizeof(T), digest);
}

// The fast mode leaves it to the host which NaN float arithmetic gives.
template <typename T>
Bytes WithOneNan(Bytes x)
{
    return std::is_same_v<T, float> ? Choose<T>((F32)x != (F32)x, ~Bytes{}, x) : x;
}

#define PRINT(...) Print<T>(#__VA_ARGS__, [](Bytes a, Bytes b, Bytes c, Modes modes) { return __VA_ARGS__; })

template <typename T>
void PrintAll()
{
    PRINT(WithOneNan<T>(Add<T>(a, b, modes)));
    PRINT(WithOneNan<T>(MulAdd<T>(a, b, c, modes)));
    PRINT(Max<T>(a, b, modes));
    PRINT(Compare<T>(a, b, AscendC::CMPMODE::LE));
    if constexpr (std::is_integral_v<T>) {
        PRINT(ShiftRight<T>(a, b & Broadcast<T>(63)));
        PRINT(Div<T>(a, b, modes));
    } else if constexpr (!std::is_same_v<T, bfloat16_t>) {
        PRINT(Exp<T, Method::SUBNORMALS>(a, modes));
        PRINT(Ln<T, Method::SUBNORMALS, 10>(a, modes));
        PRINT((Bytes)Narrow<half>(sizeof(T) == 4 ? (F32)a : Widen<half, 1>(a) * 1.3f, modes));
        PRINT(Sqrt<T>(a, modes));
        PRINT(Div<T, Method::SUBNORMALS>(a, b, modes));
        PRINT(RsqrtOfCount<T, Method::SUBNORMALS>(a, modes));
    }
}

int main()
{
    if (std::fread(operands, sizeof(operands), 1, stdin) != 1) {
        return 1;
    }
    PrintAll<int16_t>();
    PrintAll<uint64_t>();
    PrintAll<half>();
    PrintAll<bfloat16_t>();
    PrintAll<float>();
}
