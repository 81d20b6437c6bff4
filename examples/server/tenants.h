// Tells gputaint which data belongs to which tenant. A server of your own needs
// about this much code.

#ifndef SERVER_TENANTS_H
#define SERVER_TENANTS_H

#include "gpu.h"

#include <deque>
#include <string>

/// Marks each tenant's prompt with a label. Only a few labels can be live at
/// once, so those of tenants that have left are retired and used again. That is
/// put off until a label is needed, because until then gputaint can still name
/// the owner of whatever a tenant has left behind.
class Labels {
public:
  explicit Labels(size_t Count) : Free(Count) {}

  void admit(const std::string &Tenant, const void *Prompt, size_t Size) {
    if (Free == 0) {
      checkTaint(gputaint_retire(Departed.front().c_str()));
      Departed.pop_front();
      ++Free;
    }
    --Free;
    checkTaint(gputaint_mark(Prompt, Size, Tenant.c_str()));
  }

  void leave(const std::string &Tenant) { Departed.push_back(Tenant); }

private:
  size_t Free;
  std::deque<std::string> Departed;
};

/// Says that only this tenant's secret may arrive in some host memory.
template <typename T> void expectOnly(const std::string &Tenant, T &In) {
  checkTaint(gputaint_allow_only(&In, sizeof In, Tenant.c_str()));
}

/// Says that a pool has handed some device memory to a tenant. Reports then
/// name it, and any other tenant's secret that arrives there is a finding.
template <typename T>
void handOut(const std::string &Tenant, const char *What, T *Memory,
             size_t Count = 1) {
  std::string Name = Tenant + "'s " + What;
  checkTaint(gputaint_pool_take(Memory, Count * sizeof(T), Name.c_str()));
  checkTaint(gputaint_allow_only(Memory, Count * sizeof(T), Tenant.c_str()));
}

/// Clears memory from handOut(), and says that it is back in its pool. A secret
/// that was still there would be erased, or in mode `track` reported.
template <typename T> void takeBack(T *Memory, size_t Count = 1) {
  clear(Memory, Count);
  checkTaint(gputaint_pool_return(Memory, nullptr));
}

#endif
