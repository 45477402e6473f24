cmake_minimum_required(VERSION 3.18)
project(ascquant LANGUAGES CXX)

# The one source list. Each name is a file stem in op_proto/, op_host/ and op_kernel/.
set(AQ_OPERATORS grouped_quant_max group_quant histogram_v2 min_max
    count_tokens grouped_amax scale_from_amax grouped_dequant fill add cast)
list(APPEND AQ_OPERATORS exp ln log log2 log10 reciprocal sqrt rsqrt div)

option(AQ_WERROR "Treat compiler warnings as errors" OFF)

set(AQ_ROOT ${PROJECT_SOURCE_DIR})
include(cmake/sources.cmake)
add_subdirectory(emulator)
include(cmake/npu.cmake)
