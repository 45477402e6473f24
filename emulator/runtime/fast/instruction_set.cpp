#include <algorithm>
#include <cstdlib>

#include "../core/status.h"
#include "cpu.h"

namespace aqemu {
namespace {

// Best first. The features are those that emulator/CMakeLists.txt compiles each library with.
std::vector<std::string> RunnableInstructionSets()
{
    std::vector<std::string> names;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
            __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
            __builtin_cpu_supports("avx512vbmi2")) {
            names.push_back("avx512");
        }
        names.push_back("avx2");
    }
#endif
    names.push_back("baseline");
    return names;
}

}  // namespace

std::string ChooseInstructionSet()
{
    const std::vector<std::string> names = RunnableInstructionSets();
    const char* wanted = std::getenv("ASCQUANT_CPU_ISA");
    if (wanted == nullptr || *wanted == '\0') {
        return names.front();
    }
    if (std::find(names.begin(), names.end(), wanted) == names.end()) {
        std::string text = std::string("ASCQUANT_CPU_ISA is '") + wanted + "', but this processor runs only:";
        for (const std::string& name : names) {
            text += " " + name;
        }
        throw Failure(PARAM_INVALID, text);
    }
    return wanted;
}

}  // namespace aqemu
