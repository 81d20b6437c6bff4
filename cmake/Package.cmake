# Installs the header and the CMake package, and mirrors them in the build tree.

include(CMakePackageConfigHelpers)

function(gputaint_install_files destination)
  foreach(file IN LISTS ARGN)
    get_filename_component(name ${file} NAME)
    configure_file(${file} ${PROJECT_BINARY_DIR}/${destination}/${name} COPYONLY)
    install(DIRECTORY ${PROJECT_BINARY_DIR}/${destination}/ DESTINATION ${destination}
      USE_SOURCE_PERMISSIONS FILES_MATCHING PATTERN ${name})
  endforeach()
endfunction()

gputaint_install_files(include include/gputaint.h)

set(package ${PROJECT_BINARY_DIR}/lib/cmake/GPUTaint)
configure_file(cmake/GPUTaintConfig.cmake.in ${package}/GPUTaintConfig.cmake @ONLY)
write_basic_package_version_file(${package}/GPUTaintConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${package} DESTINATION lib/cmake)
