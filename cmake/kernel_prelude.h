// What check_kernels.py puts in front of a kernel, in place of the header that CANN generates for each compile.
#include "tikicpulib.h"
// It must come second.
#include "kernel_operator.h"

// With fixed shapes CANN makes the tiling data a constant, so a kernel may not write to it.
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, address) \
    const Struct& name = *reinterpret_cast<const Struct*>(address)

// CANN reads the kernel type from preprocessed text, and only warns of a name that it does not know.
#undef KERNEL_TASK_TYPE_DEFAULT
#define KERNEL_TASK_TYPE_DEFAULT(type) static_cast<void>(type)

// CPU-debug mode has the small floats on every SoC. The device has them only on the ascend950.
#if __NPU_ARCH__ != 3510
#define fp8_e5m2_t uint8_t
#define fp8_e4m3fn_t uint8_t
#define fp8_e8m0_t uint8_t
#define fp4x2_e2m1_t uint8_t
#define fp4x2_e1m2_t uint8_t
#define hifloat8_t this_soc_has_no_hifloat8_t
#endif
