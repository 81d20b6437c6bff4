add_library(gputaint_flags STATIC common/Flags.cpp driver/Families.cpp driver/Nvcc.cpp
  common/Toolchain.cpp)
target_link_libraries(gputaint_flags PUBLIC gputaint_common)
set_source_files_properties(common/Toolchain.cpp PROPERTIES COMPILE_DEFINITIONS
  "GPUTAINT_CLANG_MAJOR=\"${LLVM_VERSION_MAJOR}\";GPUTAINT_BUILD_CLANG=\"${GPUTAINT_CLANG}\";GPUTAINT_BUILD_CUDA=\"${GPUTAINT_cuda_ROOT}\";GPUTAINT_BUILD_ROCM=\"${GPUTAINT_hip_ROOT}\"")

add_executable(gputaint_driver driver/CompilerDriver.cpp)
set_target_properties(gputaint_driver PROPERTIES OUTPUT_NAME gputaint-clang++)
target_link_libraries(gputaint_driver PRIVATE gputaint_flags)

add_library(gputaint_verify STATIC
  common/SassWrites.cpp
  verify/CodeObject.cpp
  verify/Command.cpp
  verify/Cubins.cpp
  verify/Gcn.cpp
  verify/GcnProof.cpp
  verify/GcnVerdicts.cpp
  verify/Images.cpp
  verify/Proof.cpp
  verify/PtxWipes.cpp
  verify/Sass.cpp
  verify/SassVerdicts.cpp
  verify/Verify.cpp
)
target_link_libraries(gputaint_verify PUBLIC gputaint_llvm)

add_executable(gputaint driver/Doctor.cpp driver/EmulatorLink.cpp driver/SelfTest.cpp Tool.cpp
  patch/Cubin.cpp patch/Hooks.cpp patch/PtxWipe.cpp patch/Sleds.cpp patch/Wipe.cpp
  report/Command.cpp report/Excerpts.cpp report/Format.cpp report/Html.cpp report/Sarif.cpp
  report/Terminal.cpp)
gputaint_embed(gputaint PageStyle ${CMAKE_CURRENT_SOURCE_DIR}/report/page.css)
gputaint_embed(gputaint PageScript ${CMAKE_CURRENT_SOURCE_DIR}/report/page.js)
target_compile_definitions(gputaint PRIVATE GPUTAINT_VERSION="${PROJECT_VERSION}")
target_link_libraries(gputaint PRIVATE gputaint_flags gputaint_verify
  nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
gputaint_precompile(gputaint)

install(TARGETS gputaint gputaint_driver RUNTIME DESTINATION bin)
gputaint_install_file(../test/gpu/self_test.cu share/gputaint/self_test.cu)
foreach(tool fatbinary ptxas)
  gputaint_install_file(shims/emulate/${tool} libexec/gputaint/emulate/bin/${tool})
  gputaint_install_file(shims/hook libexec/gputaint/patch/bin/${tool})
endforeach()
foreach(tool clang-nvlink-wrapper lld)
  gputaint_install_file(shims/emulate/linker libexec/gputaint/emulate/bin/${tool})
endforeach()

foreach(vendor ${GPUTAINT_VENDORS})
  add_custom_command(TARGET gputaint POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -Dprefix=${PROJECT_BINARY_DIR} -Dvendor=${vendor}
      -Dversion=${PROJECT_VERSION} -P ${PROJECT_SOURCE_DIR}/cmake/PkgConfig.cmake)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/pkgconfig DESTINATION lib)
