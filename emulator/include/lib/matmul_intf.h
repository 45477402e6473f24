// Vector kernels include this without using it. The cube unit is not emulated.
#pragma once

#include "../kernel_operator.h"

namespace matmul = AscendC;
