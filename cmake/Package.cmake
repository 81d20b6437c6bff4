# Installs the public headers, the CMake package and the docs, and sets up CPack to make a tarball
# and a Debian package.

include(CMakePackageConfigHelpers)

# Installs <source> as <destination>, a path under the prefix. The file is also copied to that path
# in the build tree, where the tools look for it before they are installed.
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
foreach(file Instrument.cmake toolchain.cmake)
  configure_file(cmake/${file} ${package}/${file} COPYONLY)
endforeach()
install(FILES README.md DESTINATION share/doc/gputaint)
install(DIRECTORY docs examples DESTINATION share/doc/gputaint)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME gputaint)
set(CPACK_PACKAGE_CONTACT "The gputaint developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Taint tracking and secret erasure for CUDA and HIP")
set(CPACK_PACKAGE_DESCRIPTION "A Clang plugin, its runtime, and an emulator that needs no GPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The package does not depend on CUDA or ROCm, which users install from the vendors' repositories.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "binutils, clang-22, clang-tools-22, libclang-rt-22-dev, libllvm22, lld-22, llvm-22")
# Only programs that use OpenMP in their host code need this package.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libomp-22-dev)
include(CPack)
