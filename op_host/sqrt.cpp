#include "common/precise.h"

namespace ops {

using AqSqrt = aq::UnaryDef<aq::Function::SQRT>;
OP_ADD(AqSqrt);

}  // namespace ops
