cmake_minimum_required(VERSION 3.25)
project(AesLeak LANGUAGES CXX)

find_package(GPUTaint REQUIRED)
enable_language(CUDA)

option(EMULATE "Build to run without a GPU" ON)
if(EMULATE)
  set(where EMULATE)
endif()

add_executable(leaky aes_leak.cu)
target_compile_definitions(leaky PRIVATE DEBUG_DUMP)
gputaint_instrument(leaky ${where})

add_executable(fixed aes_leak.cu)
gputaint_instrument(fixed ${where})

add_executable(unerased aes_leak.cu)
gputaint_instrument(unerased ${where} MODE track)
