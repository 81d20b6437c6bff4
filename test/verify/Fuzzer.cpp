// Verifies many seeded corruptions of one file. Each must end in a verdict or an
// error; a crash or a hang fails the test.

#include "tools/common/Errors.h"
#include "tools/common/Files.h"
#include "tools/verify/Verify.h"

#include <cstring>
#include <random>

using namespace gputaint;

int main(int Count, char **Values) {
  if (Count != 3)
    exitWithError("usage: fuzzer FILE ROUNDS");
  std::string Original = ExitOnErr(readFile(Values[1]))->getBuffer().str();
  // Headers, and tables at the end of each binary, are where a reader goes wrong.
  std::vector<size_t> Hot{0, Original.size() - 1500};
  for (llvm::StringRef Magic :
       {"\177ELF", "\x50\xed\x55\xba", ".nv.info", "__CLANG_OFFLOAD", "amdhsa."})
    for (size_t At = 0; (At = Original.find(Magic, At + 1)) != std::string::npos;)
      Hot.push_back(At);

  std::mt19937_64 Random(1);
  unsigned Outcomes[3] = {};
  for (unsigned long Round = std::stoul(Values[2]); Round != 0; --Round) {
    size_t Size = Random() % 8 ? Original.size() : Random() % Original.size();
    auto Copy = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(Size);
    std::memcpy(Copy->getBufferStart(), Original.data(), Size);
    for (uint64_t Edits = 1 + (Random() % 4); Edits != 0 && Size > 8; --Edits) {
      size_t At = Random() % 2 ? Random()
                               : Hot[Random() % Hot.size()] + (Random() % (1 + (Random() % 1500)));
      uint64_t Value = Random() % 2 ? Random() >> Random() % 64 : -(Random() % 17);
      std::memcpy(Copy->getBufferStart() + (At % (Size - 8)), &Value, 1 << Random() % 4);
    }
    std::optional<verify::Judgement> Result =
        expectedToOptional(verify::judgeFile(Copy->getMemBufferRef().getBuffer(), {}));
    ++Outcomes[!Result ? 2 : Result->passes() ? 0 : 1];
  }
  llvm::outs() << Outcomes[0] << " erased, " << Outcomes[1] << " not erased, " << Outcomes[2]
               << " unreadable\n";
  return 0;
}
