// AscendC's kernel API on a CPU.
#pragma once

#if AQ_CHECKED
#include "../kernel/compat/format_codes.h"
#include "../kernel/compat/predefined.h"
#endif

// A scan of a user's kernel needs only the macros above: see python/ascquant/emulator/scan.py.
#ifndef AQ_SCANNING
#include "../kernel/algorithms.h"
#include "../kernel/atomics.h"
#include "../kernel/copy.h"
#include "../kernel/copy_nd.h"
#include "../kernel/cross_core.h"
#include "../kernel/debug.h"
#include "../kernel/dtype_codes.h"
#include "../kernel/language.h"
#include "../kernel/pipe.h"
#include "../kernel/pool.h"
#include "../kernel/scalar_cast.h"

#if __NPU_ARCH__ == 3510
#include "../kernel/reg/arithmetic.h"
#include "../kernel/reg/blocks.h"
#include "../kernel/reg/cast.h"
#include "../kernel/reg/fill.h"
#include "../kernel/reg/gather.h"
#include "../kernel/reg/histogram.h"
#include "../kernel/reg/load.h"
#include "../kernel/reg/logic.h"
#include "../kernel/reg/mask.h"
#include "../kernel/reg/mask_memory.h"
#include "../kernel/reg/math.h"
#include "../kernel/reg/old_names.h"
#include "../kernel/reg/rearrange.h"
#include "../kernel/reg/reduce.h"
#include "../kernel/reg/squeeze.h"
#include "../kernel/reg/store.h"
#include "../kernel/reg/unaligned.h"
#endif

#if AQ_CHECKED
#include "../kernel/lib/activation.h"
#include "../kernel/lib/dump.h"
#include "../kernel/lib/math.h"
#include "../kernel/lib/norm.h"
#include "../kernel/lib/quantize.h"
#include "../kernel/lib/random.h"
#include "../kernel/lib/reduce.h"
#include "../kernel/lib/shape.h"
#include "../kernel/lib/softmax.h"
#include "../kernel/lib/sort.h"
#include "../kernel/lib/stack.h"
#include "../kernel/vec/arithmetic.h"
#include "../kernel/vec/cast.h"
#include "../kernel/vec/compare.h"
#include "../kernel/vec/fill.h"
#include "../kernel/vec/fused_cast.h"
#include "../kernel/vec/gather.h"
#include "../kernel/vec/reduce.h"
#include "../kernel/vec/scalar.h"
#include "../kernel/vec/transpose.h"
#include "../kernel/vec/wide.h"
#endif

// What only other authors' kernels use. The fast mode, which the install compiles, does without it.
#if AQ_CHECKED
#include "../kernel/compat/assertions.h"
#include "../kernel/compat/operators.h"
#include "../kernel/compat/pointers.h"
#include "../kernel/compat/scalar.h"
#include "../kernel/compat/shape_info.h"
#include "../kernel/compat/std.h"
#include "../kernel/compat/tensor_list.h"
#include "../kernel/compat/utils.h"
#if __NPU_ARCH__ == 3510
#include "../kernel/compat/reg_intrinsics.h"
#endif
#endif
#endif
