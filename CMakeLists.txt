cmake_minimum_required(VERSION 3.25)
project(GPUTaint VERSION 0.1.0 LANGUAGES C CXX)

option(GPUTAINT_WERROR "Treat compiler warnings as errors" OFF)
option(GPUTAINT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "gputaint builds on x86-64 Linux only.")
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the layout of an installed one, so its tools work in place.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

set(GPUTAINT_WARNINGS -Wall -Wextra $<$<BOOL:${GPUTAINT_WERROR}>:-Werror>)
add_compile_options(${GPUTAINT_WARNINGS})
include_directories(${PROJECT_SOURCE_DIR})

include(cmake/Dependencies.cmake)
include(cmake/DeviceCode.cmake)
include(cmake/Package.cmake)

add_subdirectory(support)
add_subdirectory(passes)
add_subdirectory(clang-plugin)
add_subdirectory(emulator)
add_subdirectory(runtime)
add_subdirectory(tools)
if(GPUTAINT_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
