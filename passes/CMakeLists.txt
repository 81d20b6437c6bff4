# The plugin, which clang loads with -fpass-plugin= and opt with -load-pass-plugin=.
add_library(GPUTaint MODULE
  HostRegistration.cpp
  LaunchArguments.cpp
  Options.cpp
  Pipeline.cpp
  Plugin.cpp
  analysis/Addresses.cpp
  analysis/ControlRegions.cpp
  analysis/Declarations.cpp
  analysis/Divisions.cpp
  analysis/Effects.cpp
  analysis/Footprint.cpp
  analysis/IgnoredBytes.cpp
  analysis/Lockstep.cpp
  analysis/PrivateArrays.cpp
  erase/Gaps.cpp
  erase/GlobalMemory.cpp
  erase/SharedMemory.cpp
  erase/ThreadMemory.cpp
  filter/CertainLeaks.cpp
  filter/Filter.cpp
  filter/Pointees.cpp
  filter/Unwritten.cpp
  link/Inlining.cpp
  link/Link.cpp
  map/Arrays.cpp
  map/Bounds.cpp
  map/KernelSummaries.cpp
  map/ModuleTables.cpp
  map/Places.cpp
  map/Scopes.cpp
  map/ShadowMemory.cpp
  map/Windows.cpp
  prepare/Additions.cpp
  prepare/Annotations.cpp
  prepare/Boundaries.cpp
  prepare/CloseRegions.cpp
  prepare/Duplication.cpp
  prepare/Exits.cpp
  prepare/FuseMultiplyAdds.cpp
  prepare/IgnoreList.cpp
  prepare/MergeStores.cpp
  prepare/NativePaths.cpp
  prepare/Prepare.cpp
  prepare/SameOnAllPaths.cpp
  prepare/SplitComparisons.cpp
  shadow/Calls.cpp
  shadow/Checks.cpp
  shadow/Images.cpp
  shadow/Lanes.cpp
  shadow/LoadBatch.cpp
  shadow/Memory.cpp
  shadow/Merges.cpp
  shadow/Shadow.cpp
  shadow/Signature.cpp
  shadow/Track.cpp
  shadow/Values.cpp
  shadow/Withholding.cpp
  shadow/Zeros.cpp
  support/DeviceCalls.cpp
  support/Diagnostics.cpp
  target/Arithmetic.cpp
  target/Target.cpp
  target/amdgpu/AMDGPU.cpp
  target/amdgpu/AMDGPUArithmetic.cpp
  target/amdgpu/AMDGPUEffects.cpp
  target/amdgpu/AMDGPULanes.cpp
  target/amdgpu/AMDGPUWipe.cpp
  target/nvptx/NVPTX.cpp
  target/nvptx/NVPTXArithmetic.cpp
  target/nvptx/NVPTXBackEnd.cpp
  target/nvptx/NVPTXClangFixes.cpp
  target/nvptx/NVPTXDescriptor.cpp
  target/nvptx/NVPTXFragments.cpp
  target/nvptx/NVPTXLanes.cpp
  target/nvptx/NVPTXModels.cpp
  target/nvptx/NVPTXProducts.cpp
  target/nvptx/NVPTXShared.cpp
  target/nvptx/PtxEffect.cpp
  target/nvptx/PtxExit.cpp
  target/nvptx/PtxOpcodes.cpp
  target/nvptx/PtxSplit.cpp
)
target_link_libraries(GPUTaint PRIVATE gputaint_ptx ${CMAKE_DL_LIBS})
gputaint_precompile(GPUTaint LLVM)
target_link_options(GPUTaint PRIVATE LINKER:-z,defs)
set_source_files_properties(Plugin.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUTAINT_VERSION="${PROJECT_VERSION}")

# The plugin embeds the device runtime as bitcode, for each vendor with and without labels. One
# architecture of each vendor is enough, since the pass that links the runtime into a program gives
# it the program's architecture.
foreach(target NVPTX AMDGPU)
  set(flags -c -emit-llvm $<$<STREQUAL:${target},AMDGPU>:-mcpu=gfx90a>)
  gputaint_device_code(${target}Runtime.bc Library.cpp ${target} ${flags})
  gputaint_embed(GPUTaint ${target}Runtime ${target}Runtime.bc)
  gputaint_device_code(${target}LabelsRuntime.bc Library.cpp ${target} ${flags} -DGPUTAINT_LABELS)
  gputaint_embed(GPUTaint ${target}LabelsRuntime ${target}LabelsRuntime.bc)
endforeach()

install(TARGETS GPUTaint LIBRARY DESTINATION lib)
