# Finds LLVM 22 with its clang, the vendors' toolkits, and the third-party libraries. The rest of the
# build uses these results:
#
#   gputaint_llvm              a target that gives LLVM's headers and its shared library
#   GPUTAINT_VENDORS           the back ends that will be built: cuda, hip or both
#   GPUTAINT_<vendor>_ROOT     the toolkit of each of those
#   GPUTAINT_EMULATES_CUBLAS   whether emulator/blas can be built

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

if(NOT EXISTS ${LLVM_INCLUDE_DIR}/clang/Frontend/FrontendPluginRegistry.h)
  message(FATAL_ERROR "Clang 22's headers were not found. Run scripts/build, which installs them.")
endif()

set(GPUTAINT_BACK_ENDS "cuda;hip" CACHE STRING "The back ends to build if their toolkits are found")
set(GPUTAINT_VENDORS)

find_path(GPUTAINT_CUDA_PATH include/cuda_runtime_api.h
  HINTS ENV CUDA_PATH ENV CUDA_HOME PATHS /usr/local/cuda /opt/cuda NO_DEFAULT_PATH
  DOC "The CUDA toolkit")
set(cudart_version)
if(EXISTS ${GPUTAINT_CUDA_PATH}/bin/fatbinary)
  file(STRINGS ${GPUTAINT_CUDA_PATH}/include/cuda_runtime_api.h cudart_version
    REGEX "^#define CUDART_VERSION +(120[89]0|13[0-9][0-9][0-9])")
endif()
if(NOT "cuda" IN_LIST GPUTAINT_BACK_ENDS)
  message(STATUS "gputaint: CUDA back end: not built, by GPUTAINT_BACK_ENDS")
elseif(NOT cudart_version)
  message(STATUS "gputaint: CUDA back end: not built; set GPUTAINT_CUDA_PATH to a toolkit of "
    "CUDA 12.8 to 13")
else()
  message(STATUS "gputaint: CUDA back end: built with ${GPUTAINT_CUDA_PATH}")
  list(APPEND GPUTAINT_VENDORS cuda)
  set(GPUTAINT_cuda_ROOT ${GPUTAINT_CUDA_PATH})
endif()

# On a machine without ROCm, the scripts put a small HIP kit in .deps.
find_path(GPUTAINT_ROCM_PATH include/hip/hip_runtime_api.h
  HINTS ENV ROCM_PATH PATHS /opt/rocm /usr ${PROJECT_SOURCE_DIR}/.deps/hip NO_DEFAULT_PATH
  DOC "ROCm")
if(NOT "hip" IN_LIST GPUTAINT_BACK_ENDS)
  message(STATUS "gputaint: HIP back end: not built, by GPUTAINT_BACK_ENDS")
elseif(NOT EXISTS ${GPUTAINT_ROCM_PATH}/include/hip/hip_runtime_api.h)
  message(STATUS "gputaint: HIP back end: not built; set GPUTAINT_ROCM_PATH to a ROCm")
elseif(NOT EXISTS ${LLVM_TOOLS_BINARY_DIR}/ld.lld)
  message(STATUS "gputaint: HIP back end: not built; it needs LLVM 22's lld")
else()
  message(STATUS "gputaint: HIP back end: built with ${GPUTAINT_ROCM_PATH}")
  list(APPEND GPUTAINT_VENDORS hip)
  set(GPUTAINT_hip_ROOT ${GPUTAINT_ROCM_PATH})
endif()

if(NOT GPUTAINT_VENDORS)
  message(FATAL_ERROR "Neither CUDA 12.8 to 13 nor ROCm was found. Run scripts/build, which "
    "installs what is needed, or set GPUTAINT_CUDA_PATH or GPUTAINT_ROCM_PATH.")
endif()

# Compiles <target> for one vendor. The sources of runtime/api and emulator/api are written once for
# both vendors, and include GPUTAINT_VENDOR_HEADER for the names that differ. <folder> is `runtime`
# or `emulator`.
function(gputaint_use_vendor target vendor folder)
  target_include_directories(${target} SYSTEM PRIVATE ${GPUTAINT_${vendor}_ROOT}/include)
  target_compile_definitions(${target} PRIVATE GPUTAINT_VENDOR_HEADER="${folder}/${vendor}/Vendor.h"
    $<$<STREQUAL:${vendor},hip>:__HIP_PLATFORM_AMD__>)
endfunction()

# gputaint_precompile(<target> [LLVM])
#
# Precompiles the standard headers that most files use, which halves the time of both the compiler
# and clang-tidy. With the word LLVM, the common headers of LLVM's IR are precompiled too.
function(gputaint_precompile target)
  set(headers algorithm array deque functional map memory mutex optional set sstream string vector)
  if("LLVM" IN_LIST ARGN)
    list(APPEND headers llvm/IR/IRBuilder.h llvm/IR/IntrinsicInst.h llvm/IR/Module.h
      llvm/Support/FormatVariadic.h)
  endif()
  list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
  # With a timestamp in the precompiled header, ccache could never reuse an object.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()

find_package(Threads REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)

set(GPUTAINT_EMULATES_CUBLAS OFF)
if("cuda" IN_LIST GPUTAINT_VENDORS)
  find_package(Eigen3 CONFIG QUIET)
  if(NOT EXISTS ${GPUTAINT_cuda_ROOT}/include/cublasLt.h)
    message(STATUS "gputaint: the emulator's cuBLAS: not built; the toolkit has no cublasLt.h")
  elseif(NOT Eigen3_FOUND OR Eigen3_VERSION VERSION_LESS 3.4)
    message(STATUS "gputaint: the emulator's cuBLAS: not built; it needs Eigen 3.4 or later")
  else()
    message(STATUS "gputaint: the emulator's cuBLAS: built with Eigen ${Eigen3_VERSION}")
    set(GPUTAINT_EMULATES_CUBLAS ON)
  endif()
endif()
