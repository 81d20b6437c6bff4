# Finds LLVM 22 with its clang, a CUDA toolkit, and the libraries.

find_package(LLVM 22.1 CONFIG QUIET HINTS /usr/lib/llvm-22)
if(NOT LLVM_FOUND)
  message(FATAL_ERROR "LLVM 22 was not found. Run scripts/build, which installs it, or set LLVM_DIR.")
endif()
find_program(GPUTAINT_CLANG clang++ PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED
  DOC "The clang++ that gputaint-clang++ runs")

add_library(gputaint_llvm INTERFACE)
target_include_directories(gputaint_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(gputaint_llvm INTERFACE LLVM)
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(gputaint_llvm INTERFACE -fno-rtti)
endif()

find_path(GPUTAINT_CUDA_PATH include/cuda_runtime_api.h
  HINTS ENV CUDA_PATH ENV CUDA_HOME PATHS /usr/local/cuda /opt/cuda NO_DEFAULT_PATH
  DOC "The CUDA toolkit")
if(NOT EXISTS ${GPUTAINT_CUDA_PATH}/bin/fatbinary)
  message(FATAL_ERROR "No CUDA toolkit was found. Run scripts/build, which installs one, or set GPUTAINT_CUDA_PATH.")
endif()
file(STRINGS ${GPUTAINT_CUDA_PATH}/include/cuda_runtime_api.h cudart_version
  REGEX "^#define CUDART_VERSION +13[0-9][0-9][0-9]")
if(NOT cudart_version)
  message(FATAL_ERROR "gputaint needs CUDA 13, which ${GPUTAINT_CUDA_PATH} is not. Run scripts/build, which installs it, or set GPUTAINT_CUDA_PATH.")
endif()
add_library(gputaint_cuda_headers INTERFACE)
target_include_directories(gputaint_cuda_headers SYSTEM INTERFACE ${GPUTAINT_CUDA_PATH}/include)

find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
find_package(Threads REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
