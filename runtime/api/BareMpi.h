//===- BareMpi.h - Secrets that are given to MPI unfollowed -----*- C++ -*-===//
//
// Without libgputaint_mpi.so, a secret arrives on another rank as clean data.
// So ClosedCode.cpp points the program's imports of MPI's sending functions at
// checks, which report such a secret. The checks need no header of MPI's, and
// pass its handles on as plain words, so they work with any MPI.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_BAREMPI_H
#define GPUTAINT_RUNTIME_API_BAREMPI_H

#include <string_view>

namespace gputaint::api::bare_mpi {

/// Whether \p Symbol is a function of MPI, for C or Fortran, that gives the
/// program's data away.
bool sendsData(std::string_view Symbol);
/// Whether \p Function is in libgputaint_mpi.so, and so needs no check.
bool isFollowed(const void *Function);
/// Returns a function that checks a call of \p Symbol and passes it on to
/// \p Target, or null if all checks are in use.
void *checkFor(std::string_view Symbol, void *Target);

} // namespace gputaint::api::bare_mpi

#endif
