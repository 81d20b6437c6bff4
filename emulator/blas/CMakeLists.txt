# cuBLAS and cuBLASLt are part of the emulator's library. A program is linked with that first, so
# its functions are the ones that run even if the toolkit's libraries are linked too.
add_library(gputaint_emulator_blas OBJECT
  Arithmetic.cpp
  Calls.cpp
  Checks.cpp
  Handles.cpp
  Lt.cpp
  Missing.cpp
  Work.cpp
)
gputaint_use_vendor(gputaint_emulator_blas cuda emulator)
gputaint_precompile(gputaint_emulator_blas)
target_include_directories(gputaint_emulator_blas SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(gputaint_emulator_blas PRIVATE gputaint_llvm Eigen3::Eigen)
target_link_libraries(gputaint_emulator_cuda PRIVATE gputaint_emulator_blas)

# Missing.cpp needs the name of each function that returns a status.
file(GLOB headers ${GPUTAINT_cuda_ROOT}/include/cublas*.h)
set(functions)
foreach(header ${headers})
  file(READ ${header} text)
  string(REGEX MATCHALL "\ncublasStatus(_t)? CUBLASWINAPI[ \n]+cublas[A-Za-z0-9_]+" found "${text}")
  list(TRANSFORM found REPLACE ".*[ \n]([A-Za-z0-9_]+)$" "CUBLAS_FUNCTION(\\1)")
  list(APPEND functions ${found})
endforeach()
list(REMOVE_DUPLICATES functions)
list(JOIN functions "\n" functions)
file(CONFIGURE OUTPUT CublasFunctions.def CONTENT "${functions}\n")

# This library has no code. The runtime knows cuBLAS by the start of its file's name, and so reports
# a function that has no summary just as it does on a card.
file(CONFIGURE OUTPUT Empty.c CONTENT "typedef int Nothing;\n")
add_library(cublas_emulated SHARED ${CMAKE_CURRENT_BINARY_DIR}/Empty.c)
add_dependencies(gputaint_emulator_cuda cublas_emulated)
install(TARGETS cublas_emulated LIBRARY DESTINATION lib)

# With --emulate the linker looks in this folder first, so -lcublas and its kin find these scripts.
foreach(library cublas cublasLt cublas_static cublasLt_static culibos)
  gputaint_install_file(library.ld libexec/gputaint/emulate/lib/lib${library}.so)
endforeach()
