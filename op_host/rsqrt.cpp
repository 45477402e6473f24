#include "common/precise.h"

namespace ops {

using AqRsqrt = aq::UnaryDef<aq::Function::RSQRT>;
OP_ADD(AqRsqrt);

}  // namespace ops
