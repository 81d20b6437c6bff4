# Instruments every CUDA and HIP target of a project, with no edit to it:
#
#   cmake -B build --toolchain PREFIX/lib/cmake/GPUTaint/toolchain.cmake -DGPUTAINT_EMULATE=ON

option(GPUTAINT_EMULATE "Build to run without a GPU" OFF)
set(GPUTAINT_MODE both CACHE STRING "both, track, erase or off")
set(GPUTAINT_OPTIONS "" CACHE STRING "A list of further --gputaint- options")

include("${CMAKE_CURRENT_LIST_DIR}/GPUTaintConfig.cmake")
set(GPUTaint_DIR "${CMAKE_CURRENT_LIST_DIR}" CACHE PATH "Where find_package(GPUTaint) looks")
# CMake links with the C++ compiler, and only clang can link relocatable device code.
set(CMAKE_CXX_COMPILER "${GPUTaint_CLANG}" CACHE FILEPATH "C++ compiler")

function(_gputaint_instrument_project)
  set(arguments OPTIONS --gputaint-mode=${GPUTAINT_MODE} ${GPUTAINT_OPTIONS})
  if(GPUTAINT_EMULATE)
    list(PREPEND arguments EMULATE)
  endif()
  _gputaint_instrument_all("${CMAKE_SOURCE_DIR}" ${arguments})
endfunction()

# The targets are instrumented once, when CMake has read the whole project. CMake reads a toolchain
# file several times, and also for the projects of try_compile(), which are left alone.
get_property(gputaint_in_test GLOBAL PROPERTY IN_TRY_COMPILE)
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" GET_CALL gputaint gputaint_deferred)
if(NOT gputaint_in_test AND NOT gputaint_deferred)
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" ID gputaint CALL _gputaint_instrument_project)
endif()
