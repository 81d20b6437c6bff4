# A project that is written for nvcc. CMake links one program with the CUDA compiler's linker, and
# the other with the C++ compiler.
# If this asks for 3.25, the FindCUDAToolkit of Debian 12's CMake fails on a toolkit that has no
# libnvToolsExt, whichever compiler is used.
cmake_minimum_required(VERSION 3.24)
project(ForNvcc CXX CUDA)
find_package(CUDAToolkit REQUIRED)
message(STATUS "Found ${CMAKE_CUDA_COMPILER_ID} ${CMAKE_CUDA_COMPILER_VERSION} for ${CMAKE_CUDA_ARCHITECTURES}")

add_library(kernels STATIC kernels.cu)
set_target_properties(kernels PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_compile_options(kernels PRIVATE --expt-relaxed-constexpr -Xcompiler=-Wall)

foreach(language CUDA CXX)
  add_executable(by_${language} main.cpp)
  target_link_libraries(by_${language} kernels)
  set_target_properties(by_${language} PROPERTIES LINKER_LANGUAGE ${language})
endforeach()
