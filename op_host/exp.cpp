#include "common/precise.h"

namespace ops {

using AqExp = aq::UnaryDef<aq::Function::EXP>;
OP_ADD(AqExp);

}  // namespace ops
