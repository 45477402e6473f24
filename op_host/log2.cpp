#include "common/precise.h"

namespace ops {

using AqLog2 = aq::UnaryDef<aq::Function::LOG2>;
OP_ADD(AqLog2);

}  // namespace ops
