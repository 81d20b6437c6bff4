# The emulated cuBLAS and cuBLASLt are part of the emulator's library. That library comes first when
# a program is linked, so these functions run even if the toolkit's libraries are linked too.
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

# Missing.cpp has a stand-in for each function that is not emulated. It takes their names from
# CublasFunctions.def, which lists every function in the toolkit's headers that returns a status.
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

# This library has no code. The runtime watches calls of cuBLAS only when a file whose name starts
# with libcublas is loaded. With this one loaded, it reports a function that has no summary just as
# it does on a GPU.
file(CONFIGURE OUTPUT Empty.c CONTENT "typedef int Nothing;\n")
add_library(cublas_emulated SHARED ${CMAKE_CURRENT_BINARY_DIR}/Empty.c)
add_dependencies(gputaint_emulator_cuda cublas_emulated)
install(TARGETS cublas_emulated LIBRARY DESTINATION lib)

# With --emulate the linker looks in this folder first, so -lcublas and the like find a linker
# script that leads to the emulator.
foreach(library cublas cublasLt cublas_static cublasLt_static culibos)
  gputaint_install_file(library.ld libexec/gputaint/emulate/lib/lib${library}.so)
endforeach()
