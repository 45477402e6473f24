#pragma once

#include "../host/node.h"

struct aclTensor {
    aqemu::Port port;
    bool dense;  // contiguous, in the ND format, and at the start of its storage
    uint8_t* data;
};
