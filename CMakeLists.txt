# gputaint's build. scripts/build installs what it needs and runs it. If that is installed already,
# `cmake --workflow --preset dev` does as well. docs/architecture.md says what each folder holds.

cmake_minimum_required(VERSION 3.25)
# Another project has added this one with FetchContent or add_subdirectory().
if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  include(cmake/AsDependency.cmake)
  return()
endif()
project(GPUTaint VERSION 0.1.0 LANGUAGES C CXX)

option(GPUTAINT_WERROR "Treat compiler warnings as errors" OFF)
option(GPUTAINT_TESTS "Build the tests" ON)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "gputaint builds on x86-64 Linux only.")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The tools find the plugin and the libraries relative to themselves. The build tree has the same
# layout as an installed one, so that they work without being installed.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# The warnings are kept in a variable because cmake/DeviceCode.cmake runs clang by itself.
set(GPUTAINT_WARNINGS -Wall -Wextra $<$<BOOL:${GPUTAINT_WERROR}>:-Werror>)
add_compile_options(${GPUTAINT_WARNINGS})
include_directories(${PROJECT_SOURCE_DIR})

include(cmake/Dependencies.cmake)
include(cmake/DeviceCode.cmake)
include(cmake/Package.cmake)

add_subdirectory(common)
add_subdirectory(ptx)
add_subdirectory(passes)
add_subdirectory(clang-plugin)
add_subdirectory(emulator)
add_subdirectory(runtime)
add_subdirectory(tools)
add_subdirectory(python)
if(GPUTAINT_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
