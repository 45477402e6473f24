cmake_minimum_required(VERSION 3.18)
project(ascquant LANGUAGES CXX)

# The one source list. Each name is a file stem in op_proto/, op_host/ and op_kernel/.
set(AQ_OPERATORS grouped_quant_max)

option(AQ_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()

list(TRANSFORM AQ_OPERATORS REPLACE ".+" "${PROJECT_SOURCE_DIR}/op_host/\\0.cpp" OUTPUT_VARIABLE AQ_HOST_SOURCES)
list(TRANSFORM AQ_OPERATORS REPLACE ".+" "${PROJECT_SOURCE_DIR}/op_proto/\\0.h" OUTPUT_VARIABLE AQ_PROTO_HEADERS)

# A REG_OP registers itself only when some source file includes it.
set(AQ_PROTO_SOURCE ${PROJECT_BINARY_DIR}/aq_op_proto.cpp)
list(TRANSFORM AQ_PROTO_HEADERS REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE includes)
list(JOIN includes "" includes)
file(CONFIGURE OUTPUT ${AQ_PROTO_SOURCE} CONTENT "${includes}" @ONLY)

add_subdirectory(emulator)
