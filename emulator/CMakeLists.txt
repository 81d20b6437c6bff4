# The emulator is one shared library for each vendor, made of three parts: the devices, an engine that
# runs kernels, and the vendor's API. test/machine links the devices and the API with an engine of
# its own, which is why the parts are separate object libraries.

# The devices: their memory, their streams and the modules that are loaded on them.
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

# The engine, which compiles a kernel's IR for the CPU and runs its threads.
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

# The API is written once, and compiled for each vendor.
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
  # The taint runtime defines the same functions. -Bsymbolic-functions keeps it from seeing the calls
  # that one emulated function makes to another.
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
  # This library has no code. The drivers link it into programs that are built with CUDA 12, and the
  # emulator then gives its functions the signatures of that version.
  file(CONFIGURE OUTPUT Empty.c CONTENT "typedef int Nothing;\n")
  add_library(gputaint_emulator_cuda12 SHARED ${CMAKE_CURRENT_BINARY_DIR}/Empty.c)
  install(TARGETS gputaint_emulator_cuda12 LIBRARY DESTINATION lib)

  # PyTorch opens the driver API's library by name. `gputaint run --emulate` has it find this link.
  set(driver libexec/gputaint/emulate/driver)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${driver})
  file(CREATE_LINK ../../../../lib/libgputaint_emulator.so ${PROJECT_BINARY_DIR}/${driver}/libcuda.so.1
    SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/${driver}/libcuda.so.1 DESTINATION ${driver})
endif()

if(GPUTAINT_EMULATES_CUBLAS)
  add_subdirectory(blas)
endif()
