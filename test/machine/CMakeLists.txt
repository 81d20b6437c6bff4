# A libcudart that executes sm_90 machine code. It is for tests and counts, and is not installed.
add_library(gputaint_machine SHARED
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
  Services.cpp
  Step.cpp
  Toolkit.cpp
  Warp.cpp
)
gputaint_precompile(gputaint_machine)
target_link_libraries(gputaint_machine PRIVATE gputaint_emulator_api_cuda gputaint_emulator_device)
target_link_options(gputaint_machine PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
set_target_properties(gputaint_machine PROPERTIES OUTPUT_NAME cudart SOVERSION 13
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
# The same library has the driver API.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lib)
file(CREATE_LINK libcudart.so.13 ${CMAKE_CURRENT_BINARY_DIR}/lib/libcuda.so.1 SYMBOLIC)

# Without an nvdisasm of the user's, the command looks where scripts/test installs one.
set(nvdisasm_folder ${PROJECT_SOURCE_DIR}/.deps/nvdisasm/bin)
if(GPUTAINT_NVDISASM)
  cmake_path(GET GPUTAINT_NVDISASM PARENT_PATH nvdisasm_folder)
endif()
configure_file(gputaint-machine.in ${PROJECT_BINARY_DIR}/bin/gputaint-machine @ONLY
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ
  WORLD_EXECUTE)
