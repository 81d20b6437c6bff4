//===- EmulatorLink.cpp - Links device code for the emulator --------------===//

#include "tools/driver/EmulatorLink.h"

#include "common/BitcodeWrapper.h"
#include "tools/common/Archives.h"
#include "tools/common/Errors.h"
#include "tools/common/Files.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;

namespace gputaint {

void linkForEmulator(const Arguments &Given) {
  LLVMContext Context;
  Module Whole("", Context);
  auto Add = [&](MemoryBufferRef Input) {
    // A source file that has no device code leaves an empty input.
    if (Input.getBuffer().empty())
      return;
    std::unique_ptr<MemoryBuffer> Aligned =
        MemoryBuffer::getMemBufferCopy(Input.getBuffer());
    if (Linker::linkModules(Whole,
                            ExitOnErr(parseBitcodeFile(*Aligned, Context))))
      exitWithError("cannot link '" + Input.getBufferIdentifier().str() + "'");
  };
  std::string Output;
  for (auto Each = Given.begin(); Each != Given.end(); ++Each) {
    if (is_contained<StringRef>({"-flavor", "-m", "-o", "-arch", "-L"},
                                *Each) &&
        Each + 1 != Given.end()) {
      Output = *Each == "-o" ? Each[1] : Output;
      ++Each;
    } else if (!Each->starts_with('-')) {
      std::unique_ptr<MemoryBuffer> Input = ExitOnErr(readFile(*Each));
      if (Input->getBuffer().starts_with(object::ArchiveMagic))
        for_each(ExitOnErr(membersOf(Input->getBuffer())), Add);
      else
        Add(*Input);
    }
  }
  std::string Bitcode;
  raw_string_ostream OS(Bitcode);
  WriteBitcodeToFile(Whole, OS);
  ExitOnErr(writeFile(Output, Whole.getTargetTriple().isNVPTX()
                                  ? wrapBitcode(Bitcode)
                                  : Bitcode));
}

} // namespace gputaint
