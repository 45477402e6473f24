#include "common/precise.h"

namespace ops {

using AqReciprocal = aq::UnaryDef<aq::Function::RECIPROCAL>;
OP_ADD(AqReciprocal);

}  // namespace ops
