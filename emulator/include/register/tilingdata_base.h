// Tiling structs that are declared with CANN's macros, as the kernel sees them: plain structs, in which each field is
// aligned to its size, and a struct to 8 bytes.
#pragma once

#include <cstdint>

#ifndef AQ_SCANNING
#define BEGIN_TILING_DATA_DEF(name) struct alignas(8) name {
#define TILING_DATA_FIELD_DEF(type, name) type name;
#define TILING_DATA_FIELD_DEF_ARR(type, size, name) type name[size];
#define TILING_DATA_FIELD_DEF_STRUCT(type, name) alignas(8) type name;
#define END_TILING_DATA_DEF \
    }                       \
    ;
// python/ascquant/emulator/scan.py reads this. A kernel names the struct without the host's namespace.
#define REGISTER_TILING_DATA_CLASS(op, name)

namespace optiling {
}
using namespace optiling;
#endif
