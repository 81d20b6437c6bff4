# The command `gputaint`, the three compiler drivers, and the scripts that stand in for the vendors'
# tools during a compile.

# This library uses only LLVM's Option and Support, so that the compiler drivers can link it.
add_library(gputaint_tools_common STATIC
  common/Files.cpp
  common/Flags.cpp
  common/OptionParser.cpp
  common/Process.cpp
  common/Toolchain.cpp
)
target_link_libraries(gputaint_tools_common PUBLIC gputaint_common)
target_include_directories(gputaint_tools_common SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(gputaint_tools_common PUBLIC -fno-rtti)
endif()
set_source_files_properties(common/Toolchain.cpp PROPERTIES COMPILE_DEFINITIONS
  "GPUTAINT_CLANG_MAJOR=\"${LLVM_VERSION_MAJOR}\";GPUTAINT_BUILD_CLANG=\"${GPUTAINT_CLANG}\";GPUTAINT_BUILD_CUDA=\"${GPUTAINT_cuda_ROOT}\";GPUTAINT_BUILD_ROCM=\"${GPUTAINT_hip_ROOT}\"")

# The drivers share all their code but main(), and `gputaint` uses it too.
add_library(gputaint_drivers STATIC
  driver/Clang.cpp
  driver/ClangLine.cpp
  driver/Families.cpp
  driver/Link.cpp
  driver/Nvcc.cpp
  driver/NvccLine.cpp
  driver/NvccOptions.cpp
  driver/NvccQuestions.cpp
  driver/NvccSources.cpp
  driver/NvccTargets.cpp
  driver/NvccTranslation.cpp
  driver/Targets.cpp
)
target_compile_definitions(gputaint_drivers PRIVATE GPUTAINT_VERSION="${PROJECT_VERSION}")
target_link_libraries(gputaint_drivers PUBLIC gputaint_tools_common)
gputaint_precompile(gputaint_drivers)
target_precompile_headers(gputaint_drivers PRIVATE <filesystem> <llvm/Support/Error.h>)

# Loading LLVM's shared library would take longer than everything else that a driver does. So a driver
# links the little that it needs from LLVM's archives. When it must look into an object file, it
# runs `gputaint`, which has all of LLVM.
function(gputaint_add_driver target name main)
  add_executable(${target} driver/${main})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(${target} PRIVATE gputaint_drivers gputaint_tools_common
    $<TARGET_FILE:LLVMOption> $<TARGET_FILE:LLVMSupport> $<TARGET_FILE:LLVMDemangle> Threads::Threads
    ${CMAKE_DL_LIBS})
  install(TARGETS ${target} RUNTIME DESTINATION bin)
endfunction()
gputaint_add_driver(gputaint_driver gputaint-clang++ ClangMain.cpp)
gputaint_add_driver(gputaint_nvcc gputaint-nvcc NvccMain.cpp)
gputaint_add_driver(gputaint_hipcc gputaint-hipcc HipccMain.cpp)

# The verifier is a library so that the tests can link it into a fuzzer.
add_library(gputaint_verify STATIC
  common/SassWrites.cpp
  verify/CodeObject.cpp
  verify/Command.cpp
  verify/Cubin.cpp
  verify/Gcn.cpp
  verify/GcnProof.cpp
  verify/GcnVerdicts.cpp
  verify/DeviceCode.cpp
  verify/SassProof.cpp
  verify/PtxWipes.cpp
  verify/Sass.cpp
  verify/SassVerdicts.cpp
  verify/Verify.cpp
)
target_link_libraries(gputaint_verify PUBLIC gputaint_tools_common gputaint_llvm)
gputaint_precompile(gputaint_verify)
target_precompile_headers(gputaint_verify PRIVATE <llvm/Object/ELF.h>)

add_executable(gputaint Tool.cpp
  driver/Doctor.cpp driver/EmulatorLink.cpp driver/InputSummary.cpp driver/SelfTest.cpp
  module/Command.cpp module/Import.cpp
  patch/Cubin.cpp patch/Hooks.cpp patch/PtxWipe.cpp patch/Sleds.cpp patch/Wipe.cpp
  report/Command.cpp report/Excerpts.cpp report/Format.cpp report/Html.cpp report/Ranks.cpp
  report/Rules.cpp report/Sarif.cpp report/Terminal.cpp
  run/Command.cpp)
gputaint_embed(gputaint PageStyle ${CMAKE_CURRENT_SOURCE_DIR}/report/page.css)
gputaint_embed(gputaint PageScript ${CMAKE_CURRENT_SOURCE_DIR}/report/page.js)
target_compile_definitions(gputaint PRIVATE GPUTAINT_VERSION="${PROJECT_VERSION}")
target_link_libraries(gputaint PRIVATE gputaint_drivers gputaint_verify
  nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
gputaint_precompile(gputaint)
target_precompile_headers(gputaint PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:<filesystem$<ANGLE-R>;<llvm/Support/Error.h$<ANGLE-R>>")

install(TARGETS gputaint RUNTIME DESTINATION bin)
# `gputaint doctor --gpu` compiles and runs this program.
gputaint_install_file(../test/gpu/self_test.cu share/gputaint/self_test.cu)
# The drivers make clang look for its tools in one of these two folders first. The scripts in `patch`
# add the wipe to NVIDIA's machine code, and those in `emulate` pass the emulator's bitcode through.
foreach(tool fatbinary ptxas)
  gputaint_install_file(shims/emulate/${tool} libexec/gputaint/emulate/bin/${tool})
  gputaint_install_file(shims/hook libexec/gputaint/patch/bin/${tool})
endforeach()
foreach(tool clang-nvlink-wrapper lld)
  gputaint_install_file(shims/emulate/linker libexec/gputaint/emulate/bin/${tool})
endforeach()

foreach(tool device-link host-link)
  gputaint_install_file(shims/${tool} libexec/gputaint/${tool})
endforeach()
gputaint_install_file(../include/gputaint/link_checks.h include/gputaint/link_checks.h)
# gputaint-nvcc defines __NVCC__, as nvcc does, but these headers of the toolkit would then use
# features that only nvcc has. Each gets a wrapper that hides the macro while the header is read.
foreach(header cooperative_groups.h cooperative_groups/memcpy_async.h cooperative_groups/reduce.h
    cooperative_groups/scan.h cuda/std/__cccl/compiler.h cuda/std/__functional/invoke.h nv/target)
  configure_file(shims/without_nvcc.h.in without_nvcc/${header} @ONLY)
  gputaint_install_file(${CMAKE_CURRENT_BINARY_DIR}/without_nvcc/${header}
    include/gputaint/nvcc/${header})
endforeach()

# The files for pkg-config hold what `gputaint flags` prints, so they are written after it is linked.
foreach(vendor ${GPUTAINT_VENDORS})
  add_custom_command(TARGET gputaint POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -Dprefix=${PROJECT_BINARY_DIR} -Dvendor=${vendor}
      -Dversion=${PROJECT_VERSION} -P ${PROJECT_SOURCE_DIR}/cmake/PkgConfig.cmake)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/pkgconfig DESTINATION lib)
