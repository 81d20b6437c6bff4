add_library(gputaint_ptx STATIC ptx/Parser.cpp)
target_link_libraries(gputaint_ptx PUBLIC gputaint_llvm)

add_library(GPUTaint MODULE
  Diagnostics.cpp
  HostRegistration.cpp
  Pass.cpp
  Plugin.cpp
  analysis/ControlRegions.cpp
  analysis/Effects.cpp
  analysis/Filter.cpp
  analysis/Footprint.cpp
  analysis/Origins.cpp
  erase/Erase.cpp
  erase/Gaps.cpp
  link/DeviceLibrary.cpp
  prepare/CloseRegions.cpp
  prepare/FuseMultiplyAdds.cpp
  prepare/Prepare.cpp
  target/NVPTX.cpp
  target/PtxEffect.cpp
  target/PtxExit.cpp
  target/Target.cpp
  track/Calls.cpp
  track/Memory.cpp
  track/Merges.cpp
  track/ModuleTables.cpp
  track/Places.cpp
  track/Shadow.cpp
  track/Signature.cpp
  track/Track.cpp
  track/Values.cpp
)
target_link_libraries(GPUTaint PRIVATE gputaint_ptx ${CMAKE_DL_LIBS})
target_link_options(GPUTaint PRIVATE LINKER:-z,defs)
set_source_files_properties(Plugin.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUTAINT_VERSION="${PROJECT_VERSION}")

gputaint_device_code(Track.bc Track.cpp -c -emit-llvm)
gputaint_device_code(Erase.bc Erase.cpp -c -emit-llvm)
add_custom_command(OUTPUT NVPTXRuntime.bc
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-link Track.bc Erase.bc -o NVPTXRuntime.bc
  DEPENDS Track.bc Erase.bc VERBATIM)
gputaint_embed(GPUTaint NVPTXRuntime NVPTXRuntime.bc)

install(TARGETS GPUTaint LIBRARY DESTINATION lib)
