# The operators on a CPU: one runtime library with the host code and the aclnn exports, and one kernel library for each
# instruction set. The kernels cannot share a library, because the linker would merge their inline functions.
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH "$ORIGIN")
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)

# The device never fuses a multiply and an add, and kernels reinterpret registers and UB freely.
add_compile_options(-ffp-contract=off -fno-strict-aliasing -Wall -Wextra $<$<BOOL:${AQ_WERROR}>:-Werror>)
include_directories(include)

add_library(host_code OBJECT ${AQ_HOST_SOURCES})
# Tiling takes microseconds either way, and this halves the time to compile it.
target_compile_options(host_code PRIVATE -O1)
target_precompile_headers(host_code PRIVATE include/register/op_def_registry.h)

add_executable(dump_ops opbuild/dump_ops.cpp ${AQ_PROTO_SOURCE})
target_link_libraries(dump_ops PRIVATE host_code)

list(TRANSFORM AQ_OPERATORS REPLACE ".+" "${generated}/kernels/ascend950/\\0_rows.cpp" OUTPUT_VARIABLE kernel_rows)
add_custom_command(
    OUTPUT ${generated}/ops.json
    BYPRODUCTS ${generated}/aclnn_exports.cpp ${kernel_rows}
    COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/opbuild/generate.py ${generated} --
            ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:dump_ops>
    DEPENDS dump_ops opbuild/generate.py
    VERBATIM)
add_custom_target(generate DEPENDS ${generated}/ops.json)

file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS runtime/*.cpp)
add_library(ascquant_emulator SHARED ${runtime_sources} ${generated}/aclnn_exports.cpp)
add_dependencies(ascquant_emulator generate)
target_include_directories(ascquant_emulator PRIVATE .)
# The sanitizer finds a kernel's lines by following frame pointers.
target_compile_options(ascquant_emulator PRIVATE -O2 -ftree-vectorize -fno-omit-frame-pointer)
target_link_libraries(ascquant_emulator PRIVATE host_code OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
install(TARGETS ascquant_emulator LIBRARY DESTINATION ascquant/lib)
install(FILES ${generated}/ops.json DESTINATION ascquant/lib)

# Checked kernels are compiled on demand, so their sources and the emulator's headers are installed too.
install(DIRECTORY include kernel runtime simd DESTINATION ascquant/lib/emulator FILES_MATCHING PATTERN "*.h")
install(DIRECTORY ${PROJECT_SOURCE_DIR}/op_kernel ${generated}/kernels DESTINATION ascquant/lib)

function(add_kernel_library isa vector_bytes)
    set(target ascquant_kernels_${isa})
    add_library(${target} MODULE ${kernel_rows})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/op_kernel)
    target_compile_definitions(${target} PRIVATE __NPU_ARCH__=3510 AQ_VECTOR_BYTES=${vector_bytes})
    # CANN fixes a kernel's parameters, used or not.
    target_compile_options(${target} PRIVATE -O2 -Wno-unused-parameter ${ARGN})
    target_link_libraries(${target} PRIVATE ascquant_emulator)
    install(TARGETS ${target} LIBRARY DESTINATION ascquant/lib)
endfunction()

add_kernel_library(baseline 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    # Here it serves only processors without AVX2, and unrolled it would take a third of the build.
    target_compile_definitions(ascquant_kernels_baseline PRIVATE AQ_UNROLL=)
    add_kernel_library(avx2 32 -mavx2 -mfma)
    add_kernel_library(avx512 64 -mavx2 -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi2)
endif()
