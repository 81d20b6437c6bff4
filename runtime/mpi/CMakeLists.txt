# Only this library needs an MPI, and it only works with the one that it was built for.
find_package(MPI 3.1 QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(STATUS "gputaint: the library for MPI: not built; no MPI 3.1 or later was found")
  return()
endif()
message(STATUS "gputaint: the library for MPI: built with ${MPI_C_LIBRARIES}")

add_library(gputaint_mpi SHARED
  Buffer.cpp
  Channel.cpp
  Collectives.cpp
  Communicators.cpp
  Exchange.cpp
  Layout.cpp
  Local.cpp
  Messages.cpp
  PointToPoint.cpp
  Requests.cpp
  Startup.cpp
  Untracked.cpp
)
gputaint_precompile(gputaint_mpi)
target_compile_definitions(gputaint_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(gputaint_mpi PRIVATE gputaint_common MPI::MPI_C)
target_link_options(gputaint_mpi PRIVATE LINKER:-z,nodelete LINKER:-z,defs
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
set_property(TARGET gputaint_mpi PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
# It is a component of its own, so that the packages do not come to depend on one MPI.
install(TARGETS gputaint_mpi LIBRARY DESTINATION lib COMPONENT mpi EXCLUDE_FROM_ALL)
