# Builds the programs that the tests need, and configures lit, which runs all tests. See lit.cfg.py.

find_package(GTest CONFIG REQUIRED)
find_program(GPUTAINT_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
find_program(GPUTAINT_FILECHECK FileCheck
  HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm REQUIRED)

find_program(GPUTAINT_NVDISASM nvdisasm
  HINTS ${GPUTAINT_CUDA_PATH}/bin PATHS ${PROJECT_SOURCE_DIR}/.deps/nvdisasm/bin)
if("cuda" IN_LIST GPUTAINT_VENDORS)
  add_subdirectory(machine)
endif()

# From this archive the linker takes only those objects of the host runtime that the unit tests use.
add_library(gputaint_host_archive STATIC)
target_link_libraries(gputaint_host_archive PUBLIC gputaint_host)
add_executable(gputaint_unit_tests
  unit/BitsTest.cpp
  unit/IntervalsTest.cpp
  unit/LabelsTest.cpp
  unit/PageTablesTest.cpp
  unit/ProvenanceTest.cpp
  unit/PtxParserTest.cpp
  unit/SettingsTest.cpp
  ../runtime/static/Build.cpp
)
target_link_libraries(gputaint_unit_tests PRIVATE gputaint_host_archive gputaint_ptx GTest::gtest_main)

add_executable(gputaint_verify_fuzzer verify/Fuzzer.cpp)
target_link_libraries(gputaint_verify_fuzzer PRIVATE gputaint_verify)
set_target_properties(gputaint_unit_tests gputaint_verify_fuzzer PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Each target gets a lit suite of its own. suites.txt lists their folders for scripts/test.
string(REPLACE hip "gfx942;gfx1100" targets "${GPUTAINT_VENDORS}")
set(suites)
foreach(target ${targets})
  configure_file(lit.site.cfg.py.in ${target}/lit.site.cfg.py @ONLY)
  list(APPEND suites ${CMAKE_CURRENT_BINARY_DIR}/${target})
endforeach()
string(JOIN "\n" lines ${suites})
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/suites.txt "${lines}\n")
add_test(NAME lit COMMAND ${GPUTAINT_LIT} -sv ${suites})
