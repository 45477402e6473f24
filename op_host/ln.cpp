#include "common/precise.h"

namespace ops {

using AqLn = aq::UnaryDef<aq::Function::LN>;
OP_ADD(AqLn);

}  // namespace ops
