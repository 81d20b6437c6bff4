# A project that knows nothing of gputaint's CMake package. Build it with toolchain.cmake.
cmake_minimum_required(VERSION 3.25)
set(GPU_LANGUAGE CUDA CACHE STRING "CUDA or HIP")
project(Libraries LANGUAGES CXX ${GPU_LANGUAGE})
set_source_files_properties(mix.cu scramble.cu store.cu PROPERTIES LANGUAGE ${GPU_LANGUAGE})

add_library(store SHARED store.cu)
target_compile_options(store PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr -lineinfo>)

# A kernel in one file calls a device function in the other.
add_library(cipher STATIC mix.cu scramble.cu)
set_target_properties(cipher PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_compile_options(cipher PRIVATE $<$<COMPILE_LANGUAGE:HIP>:-fgpu-rdc>)

add_executable(app main.cpp)
target_link_libraries(app PRIVATE cipher store)
