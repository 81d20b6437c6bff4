# Runs in place of the normal build when another project adds gputaint with FetchContent or
# add_subdirectory(). That project calls `gputaint flags` while it is being configured, which is
# before any of its targets are built. So this file builds and installs gputaint at once, as a
# separate project, and then loads the installed CMake package.

set(tree ${CMAKE_CURRENT_BINARY_DIR}/tree)
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
set(arguments -DGPUTAINT_TESTS=OFF -DCMAKE_BUILD_TYPE=Release)
# The separate build inherits the parent's choice of LLVM, toolkits and build tools.
foreach(name LLVM_DIR CMAKE_PREFIX_PATH CMAKE_CXX_COMPILER_LAUNCHER CMAKE_MAKE_PROGRAM
    GPUTAINT_BACK_ENDS GPUTAINT_CUDA_PATH GPUTAINT_ROCM_PATH)
  if(DEFINED ${name})
    string(REPLACE ";" "\\;" value "${${name}}")
    list(APPEND arguments "-D${name}=${value}")
  endif()
endforeach()
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)

message(STATUS "gputaint: building; the first time takes some minutes")
execute_process(OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY
  COMMAND ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_SOURCE_DIR} -B ${tree} -G ${CMAKE_GENERATOR} ${arguments})
execute_process(COMMAND ${CMAKE_COMMAND} --build ${tree} --parallel ${cores}
  OUTPUT_VARIABLE log ERROR_VARIABLE log RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "gputaint could not be built:\n${log}")
endif()
execute_process(COMMAND ${CMAKE_COMMAND} --install ${tree} --prefix ${prefix}
  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
include(${prefix}/lib/cmake/GPUTaint/GPUTaintConfig.cmake)
