# The host runtime has two forms for each vendor. libgputaint_<vendor>.so tracks and erases.
# libgputaint_erase_<vendor>.a only erases, and is linked into a program that is shipped.

# This part is the same for both vendors and both forms.
add_library(gputaint_host OBJECT
  host/AbruptEnd.cpp
  host/Allocations.cpp
  host/Api.cpp
  host/Blocking.cpp
  host/ContextTable.cpp
  host/Crossings.cpp
  host/DeviceHeap.cpp
  host/DeviceMap.cpp
  host/EndingPermissions.cpp
  host/Erasure.cpp
  host/EventReader.cpp
  host/Events.cpp
  host/Finding.cpp
  host/Findings.cpp
  host/GraphPlanner.cpp
  host/Guards.cpp
  host/HeapErasure.cpp
  host/HostArguments.cpp
  host/HostMemory.cpp
  host/Intervals.cpp
  host/KernelSummary.cpp
  host/Labels.cpp
  host/Launches.cpp
  host/Lifetime.cpp
  host/Linking.cpp
  host/ListedFlows.cpp
  host/Mappings.cpp
  host/ModuleLinks.cpp
  host/Modules.cpp
  host/Naming.cpp
  host/Operators.cpp
  host/Options.cpp
  host/PageTables.cpp
  host/Parts.cpp
  host/PendingWork.cpp
  host/Permissions.cpp
  host/Pools.cpp
  host/Provenance.cpp
  host/ProvenanceMap.cpp
  host/Python.cpp
  host/PythonPackage.cpp
  host/RankBuffers.cpp
  host/RankExport.cpp
  host/RankImport.cpp
  host/RankLog.cpp
  host/RankMessage.cpp
  host/Ranks.cpp
  host/Report.cpp
  host/ReportDiagram.cpp
  host/ReportJson.cpp
  host/Retirement.cpp
  host/Routes.cpp
  host/Runtime.cpp
  host/Session.cpp
  host/Slabs.cpp
  host/Sources.cpp
  host/Stacks.cpp
  host/Staging.cpp
  host/Stale.cpp
  host/StreamFrees.cpp
  host/Summaries.cpp
  host/Suppressions.cpp
  host/TaintBitmap.cpp
  host/Transfers.cpp
  host/Updates.cpp
)
target_link_libraries(gputaint_host PUBLIC gputaint_common Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE nlohmann_json::nlohmann_json)
gputaint_precompile(gputaint_host)
set_source_files_properties(shared/Symbolizer.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUTAINT_BUILD_SYMBOLIZER="${LLVM_TOOLS_BINARY_DIR}/llvm-symbolizer")

# With these flags the plugin turns device code into the bitcode that the emulator loads.
set(for_emulator -S -fpass-plugin=$<TARGET_FILE:GPUTaint>
  -Xclang -mllvm -Xclang -gputaint-mode=off -Xclang -mllvm -Xclang -gputaint-emulate DEPENDS GPUTaint)

add_library(gputaint_static_build OBJECT static/Build.cpp static/Lookup.cpp)

add_subdirectory(mpi)

foreach(vendor ${GPUTAINT_VENDORS})
  # These files define the vendor's API functions, to intercept them. Both forms contain them.
  add_library(gputaint_${vendor}_calls OBJECT
    api/Allocation.cpp
    api/Arrays.cpp
    api/BareMpi.cpp
    api/Batches.cpp
    api/ClosedCode.cpp
    api/ContextCalls.cpp
    api/Contexts.cpp
    api/Copies.cpp
    api/CopyNodes.cpp
    api/EarlyAllocations.cpp
    api/GraphNodes.cpp
    api/Graphs.cpp
    api/Images.cpp
    api/LastError.cpp
    api/Launches.cpp
    api/LoadedFiles.cpp
    api/Mappings.cpp
    api/Modules.cpp
    api/Real.cpp
    api/Service.cpp
    api/ShadowGraph.cpp
    api/StackLimit.cpp
    api/Unmodelled.cpp
    api/VendorApi.cpp
    api/Waits.cpp
    ${vendor}/Contexts.cpp
  )
  gputaint_precompile(gputaint_${vendor}_calls)
  gputaint_use_vendor(gputaint_${vendor}_calls ${vendor} runtime)

  # The shared form.
  add_library(gputaint_${vendor} SHARED api/Nccl.cpp api/NcclCommunicators.cpp
    api/NcclExchange.cpp api/NcclMailboxes.cpp api/NcclSummary.cpp shared/Build.cpp shared/HostFrees.cpp
    shared/Lookup.cpp shared/SanitizerFrees.cpp shared/Symbolizer.cpp)
  gputaint_use_vendor(gputaint_${vendor} ${vendor} runtime)
  target_compile_definitions(gputaint_${vendor} PRIVATE
    GPUTAINT_BUILD_VENDOR_LIB="${GPUTAINT_${vendor}_ROOT}/lib")
  target_link_libraries(gputaint_${vendor} PRIVATE gputaint_host gputaint_${vendor}_calls)
  target_link_options(gputaint_${vendor} PRIVATE LINKER:-z,nodelete LINKER:-z,defs
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/Exports.map)
  set_property(TARGET gputaint_${vendor} PROPERTY
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/api/Exports.map)
  install(TARGETS gputaint_${vendor} LIBRARY DESTINATION lib)

  # The static form, which static/Assemble.cmake puts together.
  set(parts gputaint_host gputaint_static_build gputaint_${vendor}_calls)
  list(TRANSFORM parts REPLACE .+ "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  set(static ${PROJECT_BINARY_DIR}/lib/libgputaint_erase_${vendor})
  find_file(GPUTAINT_${vendor}_ARCHIVE libcudart_static.a PATHS ${GPUTAINT_${vendor}_ROOT}
    PATH_SUFFIXES lib64 lib NO_DEFAULT_PATH)
  add_custom_command(OUTPUT ${static}.a ${static}.options
    COMMAND ${CMAKE_COMMAND} "-Dobjects=${objects};$<TARGET_FILE:gputaint_common>"
      -Darchive=${GPUTAINT_${vendor}_ARCHIVE} -Doutput=${static} -Dcompiler=${GPUTAINT_CLANG}
      -Dtools=${LLVM_TOOLS_BINARY_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/static/Assemble.cmake
    DEPENDS ${objects} ${parts} gputaint_common static/Assemble.cmake VERBATIM)
  add_custom_target(gputaint_erase_${vendor} ALL DEPENDS ${static}.a)
  install(FILES ${static}.a ${static}.options DESTINATION lib)
endforeach()

# The runtime launches a kernel of its own, device/Service.cpp. Each library embeds it twice: as a fat
# binary for GPUs, and as bitcode for the emulator.
if(TARGET gputaint_cuda)
  target_sources(gputaint_cuda PRIVATE cuda/Cublas.cpp cuda/CublasFlows.cpp)
  gputaint_device_code(Service.ptx Service.cpp NVPTX -S)
  gputaint_service_fatbinary(Service.fatbin Service.ptx)
  gputaint_embed(gputaint_cuda_calls ServiceFatBinary Service.fatbin)
  gputaint_embed(gputaint_cuda_calls ServicePtx Service.ptx.fatbin)
  gputaint_device_code(Service.nvptx.bc Service.cpp NVPTX ${for_emulator})
  gputaint_embed(gputaint_cuda_calls ServiceBitcode Service.nvptx.bc)
endif()

if(TARGET gputaint_hip)
  set(targets host-x86_64-unknown-linux-gnu)
  set(objects)
  foreach(architecture ${GPUTAINT_AMD_ARCHITECTURES})
    gputaint_device_code(Service.${architecture} Service.cpp AMDGPU -mcpu=${architecture})
    string(APPEND targets ,hipv4-amdgcn-amd-amdhsa--${architecture})
    list(APPEND objects Service.${architecture})
  endforeach()
  list(TRANSFORM objects PREPEND -input= OUTPUT_VARIABLE inputs)
  add_custom_command(OUTPUT Service.hipfb
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang-offload-bundler -type=o -bundle-align=4096
      -targets=${targets} -input=/dev/null ${inputs} -output=Service.hipfb
    DEPENDS ${objects} VERBATIM)
  gputaint_embed(gputaint_hip_calls ServiceFatBinary Service.hipfb)
  gputaint_device_code(Service.amdgpu.bc Service.cpp AMDGPU -mcpu=gfx942 ${for_emulator})
  gputaint_embed(gputaint_hip_calls ServiceBitcode Service.amdgpu.bc)
endif()

# Copies of the first vendor's shared runtime with AddressSanitizer and with ThreadSanitizer. They are
# built only when scripts/stress asks for them.
foreach(sanitizer address thread)
  list(GET GPUTAINT_VENDORS 0 vendor)
  set(library gputaint_${vendor}_${sanitizer})
  get_target_property(neutral gputaint_host SOURCES)
  get_target_property(calls gputaint_${vendor}_calls SOURCES)
  get_target_property(own gputaint_${vendor} SOURCES)
  add_library(${library} SHARED EXCLUDE_FROM_ALL ${neutral} ${calls} ${own})
  add_dependencies(${library} gputaint_${vendor})
  gputaint_precompile(${library})
  gputaint_use_vendor(${library} ${vendor} runtime)
  target_compile_definitions(${library} PRIVATE GPUTAINT_BUILD_VENDOR_LIB="")
  target_compile_options(${library} PRIVATE -O0 -g1 -fsanitize=${sanitizer})
  target_link_libraries(${library} PRIVATE gputaint_common nlohmann_json::nlohmann_json)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME gputaint_${vendor}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${sanitizer} C_COMPILER_LAUNCHER ""
    EXPORT_COMPILE_COMMANDS OFF)
endforeach()
