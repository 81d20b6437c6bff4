//===- Contexts.cpp - The contexts that the runtime uses ------------------===//

#include "runtime/api/Contexts.h"

#include "runtime/api/Service.h"

#include <algorithm>
#include <utility>

namespace gputaint::api {

using Role = VendorApi::Role;

HiddenCallScope::HiddenCallScope(int Context) : Switch(Context) {
  (void)REAL(ThreadExchangeStreamCaptureMode)(&Mode);
}

HiddenCallScope::~HiddenCallScope() {
  (void)REAL(ThreadExchangeStreamCaptureMode)(&Mode);
}

int currentAttribute(
    std::remove_const_t<decltype(ProcessorCountAttribute)> Which) {
  KeepLastError Hidden;
  int Ordinal = 0, Value = 0;
  if (REAL(GetDevice)(&Ordinal) == Success)
    (void)REAL(DeviceGetAttribute)(&Value, Which, Ordinal);
  return Value;
}

Contexts &Contexts::get() {
  static auto *const Instance = new Contexts;
  return *Instance;
}

bool Contexts::create(int Context) {
  RealSlot::preloadAll();
  HiddenCallScope Hidden(HiddenCallScope::Current);
  OpenContext New{Context};
  // The runtime's stream gets the highest priority. ROCm shares a few hardware
  // queues among the streams of one priority, so at the default one, the
  // runtime's work could be stuck behind a long kernel of the program's.
  int Lowest = 0, Highest = 0;
  (void)REAL(DeviceGetStreamPriorityRange)(&Lowest, &Highest);
  if (REAL(GetDevice)(&New.Ordinal) != Success ||
      REAL(DeviceGetAttribute)(&New.Processors, ProcessorCountAttribute,
                               New.Ordinal) != Success ||
      REAL(StreamCreateWithPriority)(&New.RuntimeStream, GPU(StreamNonBlocking),
                                     Highest) != Success)
    return false;
  holdCurrentContext(Context);
  std::unique_lock Lock(Mutex);
  if (std::ranges::count(List, Context, &OpenContext::Number) == 0) {
    List.push_back(New);
    return true;
  }
  // Another thread has opened the context meanwhile, so this stream is not
  // needed.
  Lock.unlock();
  (void)REAL(StreamDestroy)(New.RuntimeStream);
  return true;
}

/// Turns on the access of the device \p From to the memory of \p To. Returns
/// false unless that works and supports atomics.
bool Contexts::connect(int From, int To) {
  HiddenCallScope Hidden(From);
  int HasAtomics = 0;
  if (REAL(DeviceGetP2PAttribute)(&HasAtomics,
                                  GPU(DevP2PAttrNativeAtomicSupported), From,
                                  To) != Success ||
      !HasAtomics)
    return false;
  Status Error = REAL(DeviceEnablePeerAccess)(To, 0);
  if (Error != Success && Error != GPU(ErrorPeerAccessAlreadyEnabled))
    return false;
  std::scoped_lock Lock(Mutex);
  bool &IsWanted =
      Peers.try_emplace({From, To}, Error != Success).first->second;
  // "Already enabled" normally means that the program enabled the access. But
  // two threads may connect one pair, so it counts only if no thread succeeded.
  IsWanted &= Error != Success;
  return true;
}

void Contexts::decideRole(const OpenContext &New) {
  std::vector<OpenContext> Others = members();
  // Only primary contexts can be given access to one another by their ordinals.
  bool Joins = std::ranges::all_of(Others, [&](const OpenContext &Other) {
    return New.Number == Other.Number ||
           (New.Number == New.Ordinal && Other.Number == Other.Ordinal &&
            connect(New.Number, Other.Number) &&
            connect(Other.Number, New.Number));
  });
  if (Joins) {
    HiddenCallScope Hidden(New.Number);
    loadService();
  }
  std::scoped_lock Lock(Mutex);
  auto Entry = std::ranges::find(List, New.Number, &OpenContext::Number);
  // If another context has joined meanwhile, the role stays undecided, and
  // open() tries again.
  if (Entry == List.end() || Entry->Role ||
      std::ranges::count(List, Role::Member, &OpenContext::Role) !=
          std::ssize(Others))
    return;
  Entry->Role = Joins ? Role::Member : Role::Alone;
  if (Joins)
    std::rotate(List.begin() + std::ssize(Others), Entry, Entry + 1);
}

Role Contexts::open(int Context, bool SharesMap) {
  if (Context < 0)
    return Role::Unusable;
  for (std::unique_lock Lock(Mutex);; Lock.lock()) {
    auto Entry = std::ranges::find(List, Context, &OpenContext::Number);
    auto Undecided =
        std::ranges::find(List, std::optional<Role>(), &OpenContext::Role);
    if (Entry == List.end()) {
      Lock.unlock();
      if (!create(Context))
        return Role::Unusable;
    } else if (SharesMap && Undecided != List.end()) {
      OpenContext Next = *Undecided;
      Lock.unlock();
      decideRole(Next);
    } else {
      return Entry->Role.value_or(Role::Alone);
    }
  }
}

void Contexts::close(int Context) {
  forgetContext(Context);
  std::scoped_lock Lock(Mutex);
  std::erase_if(
      List, [&](const OpenContext &Each) { return Each.Number == Context; });
  std::erase_if(Peers, [&](const auto &Access) {
    return Access.first.first == Context || Access.first.second == Context;
  });
  Discarded.erase(Context);
  // With no member left, any of the others can start a new map.
  if (!List.empty() && List.front().Role != Role::Member)
    for (OpenContext &Each : List)
      Each.Role.reset();
}

std::vector<Contexts::OpenContext> Contexts::members() {
  std::scoped_lock Lock(Mutex);
  return {List.begin(), List.begin() + std::ranges::count(List, Role::Member,
                                                          &OpenContext::Role)};
}

Contexts::OpenContext Contexts::find(int Context) {
  std::scoped_lock Lock(Mutex);
  if (auto Found = std::ranges::find(List, Context, &OpenContext::Number);
      Found != List.end())
    return *Found;
  return List.empty() ? OpenContext() : List.front();
}

std::optional<Status> Contexts::setPeerAccess(int Peer, bool Enables) {
  int Context = currentContext();
  {
    std::scoped_lock Lock(Mutex);
    auto Found = Peers.find({Context, Peer});
    if (Found == Peers.end())
      return std::nullopt;
    if (std::exchange(Found->second, Enables) != Enables)
      return Success;
  }
  return setLastError(Enables ? GPU(ErrorPeerAccessAlreadyEnabled)
                              : GPU(ErrorPeerAccessNotEnabled));
}

void Contexts::discard(int Context, uint64_t Address) {
  std::scoped_lock Lock(Mutex);
  Discarded[Context].push_back(Address);
}

std::vector<uint64_t> Contexts::takeDiscarded(int Context) {
  std::scoped_lock Lock(Mutex);
  return std::exchange(Discarded[Context], {});
}

} // namespace gputaint::api
