#pragma once

#include "../host/node.h"

struct aclTensor {
    aqemu::Port port;
    bool dense;  // contiguous, and at the start of its storage
    int format = ge::FORMAT_ND;
};

// To the operator, it is an int64 tensor on the host.
struct aclIntArray : aclTensor {
    std::vector<int64_t> values;
};
