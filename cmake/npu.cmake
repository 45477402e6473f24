# The targets that use an installed CANN: npu_package and check_kernels.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)

# The environment is not cached, so a build folder that pip reuses follows it.
foreach(setting ASCQUANT_SOC ASCQUANT_OPS)
    if(NOT DEFINED ${setting})
        set(${setting} "$ENV{${setting}}")
    endif()
    list(JOIN ${setting} "," ${setting})
endforeach()

set(run_python ${Python_EXECUTABLE} -B)
set(selection ${PROJECT_BINARY_DIR}/emulator/generated/ops.json --socs=${ASCQUANT_SOC} --ops=${ASCQUANT_OPS})

add_custom_target(check_kernels
    COMMAND ${run_python} ${CMAKE_CURRENT_LIST_DIR}/check_kernels.py ${selection}
    USES_TERMINAL VERBATIM)
add_dependencies(check_kernels generate)

if(ASCQUANT_SOC STREQUAL "")
    return()
endif()

# A wrong SoC or a missing CANN stops the install before anything compiles.
execute_process(COMMAND ${run_python} ${CMAKE_CURRENT_LIST_DIR}/cann.py "${ASCQUANT_SOC}"
                RESULT_VARIABLE failed ERROR_VARIABLE reason)
if(failed)
    message(FATAL_ERROR "${reason}")
endif()

file(STRINGS ${AQ_ROOT}/pyproject.toml version REGEX "^version = ")
string(REGEX REPLACE ".*\"(.*)\".*" "\\1" version "${version}")

add_custom_target(npu_package ALL
    COMMAND ${run_python} ${CMAKE_CURRENT_LIST_DIR}/build_package.py ${selection} --version=${version}
            --cmake=${CMAKE_COMMAND} --output=${PROJECT_BINARY_DIR}/npu
    USES_TERMINAL VERBATIM)
add_dependencies(npu_package generate)

# bin/ and scripts/ refer to the folder that CANN's installer was given, which is gone.
install(DIRECTORY ${PROJECT_BINARY_DIR}/npu/vendors DESTINATION ascquant/lib/npu COMPONENT npu
        REGEX "/vendors/ascquant/(bin|scripts)$" EXCLUDE)
