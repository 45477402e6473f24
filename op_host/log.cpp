#include "common/precise.h"

namespace ops {

using AqLog = aq::UnaryDef<aq::Function::LN>;
OP_ADD(AqLog);

}  // namespace ops
