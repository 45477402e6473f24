# What the CPU build and CANN's build share. Turns the stems in AQ_OPERATORS into files under AQ_ROOT.
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()

list(TRANSFORM AQ_OPERATORS REPLACE ".+" "${AQ_ROOT}/op_host/\\0.cpp" OUTPUT_VARIABLE AQ_HOST_SOURCES)
list(TRANSFORM AQ_OPERATORS REPLACE ".+" "${AQ_ROOT}/op_proto/\\0.h" OUTPUT_VARIABLE AQ_PROTO_HEADERS)

# A REG_OP registers itself only when some source file includes it.
set(AQ_PROTO_SOURCE ${PROJECT_BINARY_DIR}/aq_op_proto.cpp)
list(TRANSFORM AQ_PROTO_HEADERS REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE includes)
list(JOIN includes "" includes)
file(CONFIGURE OUTPUT ${AQ_PROTO_SOURCE} CONTENT "${includes}" @ONLY)
