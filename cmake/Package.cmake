# Installs the header and the CMake package, and mirrors them in the build tree.

include(CMakePackageConfigHelpers)

function(gputaint_install_file source destination)
  configure_file(${source} ${PROJECT_BINARY_DIR}/${destination} COPYONLY)
  cmake_path(GET destination PARENT_PATH folder)
  cmake_path(GET destination FILENAME name)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/${folder}/ DESTINATION ${folder}
    USE_SOURCE_PERMISSIONS FILES_MATCHING PATTERN ${name})
endfunction()

gputaint_install_file(include/gputaint.h include/gputaint.h)
foreach(header hip_compat.h nvcc_compat.h)
  gputaint_install_file(include/gputaint/${header} include/gputaint/${header})
endforeach()

set(package ${PROJECT_BINARY_DIR}/lib/cmake/GPUTaint)
configure_file(cmake/GPUTaintConfig.cmake.in ${package}/GPUTaintConfig.cmake @ONLY)
write_basic_package_version_file(${package}/GPUTaintConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${package} DESTINATION lib/cmake)
