#include "common/precise.h"

namespace ops {

using AqLog10 = aq::UnaryDef<aq::Function::LOG10>;
OP_ADD(AqLog10);

}  // namespace ops
