// AscendC's kernel API on a CPU.
#pragma once

#include "../kernel/copy.h"
#include "../kernel/language.h"
#include "../kernel/pipe.h"
#include "../kernel/reg/arithmetic.h"
#include "../kernel/reg/cast.h"
#include "../kernel/reg/load_store.h"
#include "../kernel/reg/mask.h"
