add_library(gputaint_host OBJECT
  host/Allocations.cpp
  host/Api.cpp
  host/Bits.cpp
  host/DeviceMap.cpp
  host/Directory.cpp
  host/Findings.cpp
  host/HostMemory.cpp
  host/Lifetime.cpp
  host/Modules.cpp
  host/Options.cpp
  host/Report.cpp
  host/ReportJson.cpp
  host/Sources.cpp
  host/Stacks.cpp
  host/Text.cpp
  host/Transfers.cpp
)
target_link_libraries(gputaint_host PUBLIC Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(host/Stacks.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUTAINT_BUILD_SYMBOLIZER="${LLVM_TOOLS_BINARY_DIR}/llvm-symbolizer")

add_library(gputaint_cuda SHARED
  cuda/Allocation.cpp
  cuda/Copies.cpp
  cuda/Driver.cpp
  cuda/Kernels.cpp
  cuda/Real.cpp
  cuda/Unmodelled.cpp
)
target_link_libraries(gputaint_cuda PRIVATE gputaint_host gputaint_cuda_headers)
target_link_options(gputaint_cuda PRIVATE LINKER:-z,nodelete LINKER:-z,defs
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cuda/Exports.map)
set_source_files_properties(cuda/Real.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUTAINT_BUILD_CUDA_LIB="${GPUTAINT_CUDA_PATH}/lib")

# The service kernel is PTX for any GPU, and bitcode for the emulator.
gputaint_device_code(Service.ptx Service.cpp -S)
add_custom_command(OUTPUT Service.fatbin
  COMMAND ${GPUTAINT_CUDA_PATH}/bin/fatbinary -64 --create Service.fatbin
    --image3=kind=ptx,sm=${GPUTAINT_BASE_ARCH},file=Service.ptx
  DEPENDS Service.ptx VERBATIM)
gputaint_embed(gputaint_cuda ServiceFatBinary Service.fatbin)
gputaint_device_code(Service.bc Service.cpp -S -fpass-plugin=$<TARGET_FILE:GPUTaint>
  -Xclang -mllvm -Xclang -gputaint-mode=off -Xclang -mllvm -Xclang -gputaint-emulate
  DEPENDS GPUTaint)
gputaint_embed(gputaint_cuda ServiceBitcode Service.bc)

install(TARGETS gputaint_cuda LIBRARY DESTINATION lib)
