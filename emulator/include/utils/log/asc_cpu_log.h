#pragma once

#include "../../../host/log.h"

#define ASC_CPU_LOG_ERROR(...) aqemu::LogError(__VA_ARGS__)
