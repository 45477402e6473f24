// What host code logs, kept for the error text of the call that fails.
#pragma once

#include <cstdarg>
#include <cstdio>
#include <string>

namespace aqemu {

inline thread_local std::string hostLog;

__attribute__((format(printf, 1, 2))) inline void LogError(const char* format, ...)
{
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    hostLog += line;
}

}  // namespace aqemu
