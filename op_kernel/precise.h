// Precise<function, T> is a function's arithmetic on tiles. Its second operand is read only by Div.
#ifndef AQ_OP_KERNEL_PRECISE_H
#define AQ_OP_KERNEL_PRECISE_H

#include "common/overflow.h"
#if __NPU_ARCH__ == 3510
#include "precise_950.h"
#else
#include "precise_910b.h"
#endif

#endif
