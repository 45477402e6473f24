// The tiling structs of CANN's high-level library, which are declared beside their functions here.
#pragma once

#include "../kernel_operator.h"
