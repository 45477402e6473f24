// AscendC's kernel API on a CPU.
#pragma once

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
#include "../kernel/vec/arithmetic.h"
#include "../kernel/vec/cast.h"
#include "../kernel/vec/compare.h"
#include "../kernel/vec/fill.h"
#include "../kernel/vec/fused_cast.h"
#include "../kernel/vec/gather.h"
#include "../kernel/vec/reduce.h"
#include "../kernel/vec/scalar.h"
#endif
