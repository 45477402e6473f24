// The macros that CANN's compiler and its build define before a kernel's first line. Kernels put whole functions
// behind them, which would otherwise vanish without an error.
#pragma once

#if __NPU_ARCH__ == 3510
#define __CCE_AICORE__ 310
#define __DAV_C310__ 1
#define __DAV_C310_VEC__ 1
#define __DAV_VEC__ 1
#elif __NPU_ARCH__ == 2201
#define __CCE_AICORE__ 220
#define __DAV_C220_VEC__ 1
#define __DAV_VEC__ 1
#else
#define __CCE_AICORE__ 200
#define __DAV_M200__ 1
#endif

#ifdef __DAV_VEC__
#define SPLIT_CORE_VEC
#endif

#define __CCE__ 1
#define __CCE_IS_AICORE__ 1
#define ASCENDC_TPL_KERNEL 1

// The release whose documents the emulator follows.
#define ASC_DEVKIT_MAJOR 9
#define ASC_DEVKIT_MINOR 1
#define ASC_DEVKIT_PATCH 0
