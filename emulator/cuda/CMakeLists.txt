# What lets one emulator serve programs of both major versions of CUDA.
target_sources(gputaint_emulator_api_cuda PRIVATE Cuda12.cpp Properties.cpp)

# This library has no code. A program is linked with it to say that it was built with CUDA 12.
file(CONFIGURE OUTPUT Empty.c CONTENT "typedef int Nothing;\n")
add_library(gputaint_emulator_cuda12 SHARED ${CMAKE_CURRENT_BINARY_DIR}/Empty.c)
install(TARGETS gputaint_emulator_cuda12 LIBRARY DESTINATION lib)
