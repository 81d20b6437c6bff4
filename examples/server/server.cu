// Serves 32 tenants with one model, and asks whether any tenant's prompt can
// reach another's reply. For HIP, add `-x hip` to the first command.
//
//   gputaint-clang++ --emulate -O2 --gputaint-labels=on --gputaint-zero=finite
//       --gputaint-mode=track server.cu -o server
//   ./server                    # no finding
//   ./server block-table        # or uncleared-block, or mask, or several
//
// With --gputaint-zero=finite, a value that the attention mask hides does not
// taint the result. Mode `track` erases nothing, so the replies are those of a
// build without gputaint.
//
// Two more arguments are for experiments:
//
//   vary=N      gives tenant N another prompt, which must change no other reply
//   labels=N    uses N labels; also set GPUTAINT_OPTIONS=labels=N

#include "scheduler.h"

#include <cstring>

namespace {

constexpr int Tenants = 32;

/// Makes one request for each tenant. Most are short. Each bug shows only with
/// a request that is cancelled or long, so there are three of those.
std::vector<Request> makeRequests(int Varied) {
  constexpr int Longest = 0, Cancelled = 12, Long = 18;
  std::vector<Request> All(Tenants);
  for (int Number = 0; Number < Tenants; ++Number) {
    Request &R = All[Number];
    R.Tenant = "tenant " + std::to_string(Number);
    R.IsCancelled = Number == Cancelled;
    R.Prompt.resize(R.IsCancelled ? 3 : 4 + (Number % 3));
    for (int I = 0; I < int(R.Prompt.size()); ++I)
      R.Prompt[I] = ((7 * Number) + (I * I) + (Number == Varied)) % Vocabulary;
    R.Length = Number == Longest ? MaxTokens
               : Number == Long  ? MaxTokens - 1
                                 : int(R.Prompt.size()) + 2 + (Number * 3 % 4);
  }
  return All;
}

void print(const Request &R) {
  std::string Reply;
  for (int I = int(R.Prompt.size()); I < R.Length; ++I)
    Reply += char('a' + R.Result.Tokens[I]);
  std::printf(
      "%s: slot %d, steps %d to %d, reply \"%s\", log-probability %.5f\n",
      R.Tenant.c_str(), R.Slot, R.FirstStep, R.LastStep, Reply.c_str(),
      R.Result.LogProbability);
}

/// Reads an argument such as "vary=3", if it has that name.
bool readNumber(const char *Argument, const std::string &Name, int Least,
                int Most, int &Number) {
  for (int Each = Least; Each <= Most; ++Each)
    if (Argument == Name + '=' + std::to_string(Each))
      return Number = Each, true;
  return false;
}

} // namespace

int main(int Count, char **Arguments) {
  Bugs Wrong;
  int Varied = -1, LabelCount = 8;
  for (const char *Each : std::vector(Arguments + 1, Arguments + Count)) {
    if (std::strcmp(Each, "block-table") == 0)
      Wrong.BlockTable = true;
    else if (std::strcmp(Each, "uncleared-block") == 0)
      Wrong.UnclearedBlock = true;
    else if (std::strcmp(Each, "mask") == 0)
      Wrong.Mask = true;
    else if (!readNumber(Each, "vary", 0, Tenants - 1, Varied) &&
             !readNumber(Each, "labels", Scheduler::Slots, 70, LabelCount))
      fail("the arguments are block-table, uncleared-block, mask, vary=0 to 31 "
           "and labels=4 to 70");
  }
  std::vector<Request> All = makeRequests(Varied);
  Scheduler(Wrong, LabelCount).serve(All);
  for (const Request &Each : All)
    print(Each);
}
