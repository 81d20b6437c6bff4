//===- NvccMain.cpp - gputaint-nvcc ---------------------------------------===//
//
// This compiler driver takes nvcc's options and gputaint's. As nvcc does, it
// also takes options from two environment variables.
//
//===----------------------------------------------------------------------===//

#include "tools/driver/Clang.h"
#include "tools/driver/ClangLine.h"
#include "tools/driver/Nvcc.h"

using namespace gputaint;

int main(int Count, char **Values) {
  return runDriver("gputaint-nvcc", Count, Values, [](const Arguments &Given) {
    Arguments All = wordsOfVariable("NVCC_PREPEND_FLAGS");
    append(All, Given);
    append(All, wordsOfVariable("NVCC_APPEND_FLAGS"));
    return runNvcc(All);
  });
}
