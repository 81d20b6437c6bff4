add_library(GPUTaint MODULE
  Diagnostics.cpp
  HostRegistration.cpp
  Pass.cpp
  Plugin.cpp
  analysis/Addresses.cpp
  analysis/CertainLeaks.cpp
  analysis/ControlRegions.cpp
  analysis/Declarations.cpp
  analysis/Effects.cpp
  analysis/Filter.cpp
  analysis/Footprint.cpp
  analysis/LoadGroups.cpp
  analysis/Lockstep.cpp
  analysis/Origins.cpp
  erase/Erase.cpp
  erase/Gaps.cpp
  link/DeviceLibrary.cpp
  link/Inlining.cpp
  prepare/Annotations.cpp
  prepare/Boundaries.cpp
  prepare/CloseRegions.cpp
  prepare/Exits.cpp
  prepare/FuseMultiplyAdds.cpp
  prepare/IgnoreList.cpp
  prepare/Prepare.cpp
  target/AMDGPU.cpp
  target/AMDGPUEffects.cpp
  target/AMDGPULanes.cpp
  target/AMDGPUWipe.cpp
  target/NVPTX.cpp
  target/NVPTXLongFunctions.cpp
  target/NVPTXMending.cpp
  target/NVPTXModels.cpp
  target/PtxEffect.cpp
  target/PtxExit.cpp
  target/PtxSplit.cpp
  target/Target.cpp
  track/Arrays.cpp
  track/Calls.cpp
  track/Images.cpp
  track/Lanes.cpp
  track/Memory.cpp
  track/Merges.cpp
  track/ModuleTables.cpp
  track/NativePaths.cpp
  track/Places.cpp
  track/Scopes.cpp
  track/Shadow.cpp
  track/Signature.cpp
  track/Track.cpp
  track/Values.cpp
  track/Withholding.cpp
)
target_link_libraries(GPUTaint PRIVATE gputaint_ptx ${CMAKE_DL_LIBS})
gputaint_precompile(GPUTaint LLVM)
target_link_options(GPUTaint PRIVATE LINKER:-z,defs)
set_source_files_properties(Plugin.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUTAINT_VERSION="${PROJECT_VERSION}")

# The pass gives the runtime the program's own architecture.
foreach(target NVPTX AMDGPU)
  set(flags -c -emit-llvm $<$<STREQUAL:${target},AMDGPU>:-mcpu=gfx90a>)
  gputaint_device_code(${target}Runtime.bc Library.cpp ${target} ${flags})
  gputaint_embed(GPUTaint ${target}Runtime ${target}Runtime.bc)
endforeach()

install(TARGETS GPUTaint LIBRARY DESTINATION lib)
