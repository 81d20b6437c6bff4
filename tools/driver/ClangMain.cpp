//===- ClangMain.cpp - gputaint-clang++ -----------------------------------===//
//
// This compiler driver takes clang++'s options, gputaint's, and those of nvcc's
// that clang lacks.
//
//===----------------------------------------------------------------------===//

#include "tools/driver/Clang.h"
#include "tools/driver/ClangLine.h"
#include "tools/driver/Nvcc.h"
#include "tools/driver/NvccTranslation.h"

#include <algorithm>
#include <iostream>

using namespace gputaint;

namespace {

int run(const Arguments &Given) {
  if (std::ranges::count(Given, "--help") != 0)
    std::cout << "gputaint-clang++ takes these, and all of clang++'s options:\n"
              << BuildOptions::help() << '\n'
              << std::flush;
  NvccLine Line(Given, Grammar::Clang);
  if (!Line.needsSteps())
    return runClang(translateForClang(Line));
  // One run of clang cannot do what an option such as -dlink asks.
  Arguments ForNvcc{"--forward-unknown-opts"};
  append(ForNvcc, Given);
  return runNvcc(ForNvcc);
}

} // namespace

int main(int Count, char **Values) {
  return runDriver("gputaint-clang++", Count, Values, run);
}
