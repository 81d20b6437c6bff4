# A stand-in for libcudart that runs sm_90 machine code on the CPU; see docs/machine.md. The tests and
# the benchmarks use it, and it is not installed.
add_library(gputaint_machine OBJECT
  Control.cpp
  Conversions.cpp
  Counts.cpp
  Cubin.cpp
  Decoder.cpp
  Engine.cpp
  FatBinary.cpp
  Float.cpp
  Grid.cpp
  Half.cpp
  Integer.cpp
  Lanes.cpp
  Listing.cpp
  Memory.cpp
  DriverFunctions.cpp
  Step.cpp
  Toolkit.cpp
  Warp.cpp
)
gputaint_precompile(gputaint_machine)
target_link_libraries(gputaint_machine PRIVATE gputaint_llvm)

# libcudart's symbols carry the library's name as their version, such as libcudart.so.13. So there is
# one stand-in for each major version of CUDA. Each has the driver API too, and serves as libcuda.
foreach(major 12 13)
  set(library gputaint_machine_${major})
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/lib${major})
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/Exports${major}.map)
  file(CONFIGURE OUTPUT ${exports} CONTENT "libcudart.so.${major} { global: cu*; __cuda*; local: *; };\n")
  add_library(${library} SHARED)
  target_link_libraries(${library} PRIVATE gputaint_machine gputaint_emulator_api_cuda
    gputaint_emulator_device)
  target_link_options(${library} PRIVATE LINKER:--version-script=${exports})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME cudart SOVERSION ${major}
    LIBRARY_OUTPUT_DIRECTORY ${folder})
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK libcudart.so.${major} ${folder}/libcuda.so.1 SYMBOLIC)
endforeach()

# The command gputaint-machine needs nvdisasm. If none was found, it will look in the folder where
# scripts/test installs one.
set(nvdisasm_folder ${PROJECT_SOURCE_DIR}/.deps/nvdisasm/bin)
if(GPUTAINT_NVDISASM)
  cmake_path(GET GPUTAINT_NVDISASM PARENT_PATH nvdisasm_folder)
endif()
configure_file(gputaint-machine.in ${PROJECT_BINARY_DIR}/bin/gputaint-machine @ONLY
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ
  WORLD_EXECUTE)
