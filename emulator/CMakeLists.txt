# The devices and the API work with any engine, so test/machine links them too.
add_library(gputaint_emulator_device OBJECT
  device/Device.cpp
  device/Heap.cpp
  device/Options.cpp
  device/StreamSet.cpp
  device/Registry.cpp
  exec/Printf.cpp
  exec/Rounding.cpp
)
target_link_libraries(gputaint_emulator_device PUBLIC gputaint_llvm Threads::Threads)
gputaint_precompile(gputaint_emulator_device)

# The engine that compiles IR.
add_library(gputaint_emulator_core OBJECT
  amdgpu/Arithmetic.cpp
  amdgpu/Buffers.cpp
  amdgpu/Images.cpp
  amdgpu/Lanes.cpp
  amdgpu/Layout.cpp
  amdgpu/Lowering.cpp
  exec/Collectives.cpp
  exec/Fragments.cpp
  exec/Images.cpp
  exec/GuardedPages.cpp
  exec/Matrix.cpp
  exec/Processor.cpp
  exec/ProcessorPool.cpp
  exec/Reconvergence.cpp
  exec/Builtins.cpp
  exec/Signals.cpp
  jit/Arithmetic.cpp
  jit/BlockOrder.cpp
  jit/Compiler.cpp
  jit/DeviceCalls.cpp
  jit/Engine.cpp
  jit/Extract.cpp
  jit/IRModule.cpp
  jit/KeepLlvm.cpp
  jit/Lockstep.cpp
  jit/Memory.cpp
  jit/Recursion.cpp
  jit/SchedulingPoints.cpp
  jit/Spins.cpp
  ptx/Asynchronous.cpp
  ptx/Control.cpp
  ptx/Float.cpp
  ptx/Images.cpp
  ptx/Integer.cpp
  ptx/Intrinsics.cpp
  ptx/Matrix.cpp
  ptx/Memory.cpp
  ptx/SpecialRegisters.cpp
  ptx/Translator.cpp
)
target_link_libraries(gputaint_emulator_core PUBLIC gputaint_ptx Threads::Threads)
gputaint_precompile(gputaint_emulator_core LLVM)

foreach(vendor ${GPUTAINT_VENDORS})
  set(api gputaint_emulator_api_${vendor})
  add_library(${api} OBJECT
    api/Allocation.cpp
    api/Arrays.cpp
    api/Batches.cpp
    api/Call.cpp
    api/Captures.cpp
    api/Copies.cpp
    api/Events.cpp
    api/Fills.cpp
    api/GraphNodes.cpp
    api/Graphs.cpp
    api/Kernels.cpp
    api/Mappings.cpp
    api/Modules.cpp
    api/PerThread.cpp
    api/Queries.cpp
    api/Registration.cpp
    api/Streams.cpp
    ${vendor}/Calls.cpp
  )
  gputaint_precompile(${api})
  gputaint_use_vendor(${api} ${vendor} emulator)
  target_link_libraries(${api} PRIVATE gputaint_llvm ${CMAKE_DL_LIBS})
  # One emulated call that makes another must not pass through the taint runtime.
  target_link_options(${api} INTERFACE LINKER:-Bsymbolic-functions LINKER:-z,nodelete LINKER:-z,defs)

  set(library gputaint_emulator_${vendor})
  add_library(${library} SHARED)
  target_link_libraries(${library} PRIVATE ${api} gputaint_emulator_device gputaint_emulator_core)
  if(vendor STREQUAL "cuda")
    target_sources(${api} PRIVATE cuda/Contexts.cpp cuda/Cuda12.cpp cuda/DriverApi.cpp
      cuda/Properties.cpp)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME gputaint_emulator)
  endif()
  install(TARGETS ${library} LIBRARY DESTINATION lib)
endforeach()

if("cuda" IN_LIST GPUTAINT_VENDORS)
  # This library has no code. A program is linked with it to say that it was built with CUDA 12.
  file(CONFIGURE OUTPUT Empty.c CONTENT "typedef int Nothing;\n")
  add_library(gputaint_emulator_cuda12 SHARED ${CMAKE_CURRENT_BINARY_DIR}/Empty.c)
  install(TARGETS gputaint_emulator_cuda12 LIBRARY DESTINATION lib)
endif()

if(GPUTAINT_EMULATES_CUBLAS)
  add_subdirectory(blas)
endif()
