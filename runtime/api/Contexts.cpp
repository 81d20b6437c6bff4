//===- Contexts.cpp - The contexts that the runtime uses ------------------===//

#include "runtime/api/Contexts.h"

#include "runtime/api/Service.h"

#include <algorithm>
#include <utility>

namespace gputaint::api {

using Role = Driver::Role;

Scope::Scope(int Context) : Switch(Context) {
  (void)REAL(ThreadExchangeStreamCaptureMode)(&Mode);
}

Scope::~Scope() { (void)REAL(ThreadExchangeStreamCaptureMode)(&Mode); }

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
  Scope Hidden(Scope::Current);
  Open New{Context};
  // The runtime's stream gets the highest priority. ROCm shares a few hardware
  // queues among the streams of one priority, so at the default one, the
  // runtime's work could be stuck behind a long kernel of the program's.
  int Lowest = 0, Highest = 0;
  (void)REAL(DeviceGetStreamPriorityRange)(&Lowest, &Highest);
  if (REAL(GetDevice)(&New.Ordinal) != Success ||
      REAL(DeviceGetAttribute)(&New.Processors, ProcessorCountAttribute,
                               New.Ordinal) != Success ||
      REAL(StreamCreateWithPriority)(&New.Own, GPU(StreamNonBlocking),
                                     Highest) != Success)
    return false;
  holdCurrentContext(Context);
  std::unique_lock Lock(Mutex);
  if (std::ranges::count(List, Context, &Open::Number) == 0) {
    List.push_back(New);
    return true;
  }
  // Another thread has opened the context meanwhile, so this stream is not
  // needed.
  Lock.unlock();
  (void)REAL(StreamDestroy)(New.Own);
  return true;
}

/// Turns on the access of the device \p From to the memory of \p To. Returns
/// false unless that works and supports atomics.
bool Contexts::connect(int From, int To) {
  Scope Hidden(From);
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

void Contexts::decideRole(const Open &New) {
  std::vector<Open> Others = members();
  // Only primary contexts can be given access to one another by their ordinals.
  bool Joins = std::ranges::all_of(Others, [&](const Open &Other) {
    return New.Number == Other.Number ||
           (New.Number == New.Ordinal && Other.Number == Other.Ordinal &&
            connect(New.Number, Other.Number) &&
            connect(Other.Number, New.Number));
  });
  if (Joins) {
    Scope Hidden(New.Number);
    loadService();
  }
  std::scoped_lock Lock(Mutex);
  auto Own = std::ranges::find(List, New.Number, &Open::Number);
  // If another context has joined meanwhile, the role stays undecided, and
  // open() tries again.
  if (Own == List.end() || Own->Role ||
      std::ranges::count(List, Role::Member, &Open::Role) != std::ssize(Others))
    return;
  Own->Role = Joins ? Role::Member : Role::Alone;
  if (Joins)
    std::rotate(List.begin() + std::ssize(Others), Own, Own + 1);
}

Role Contexts::open(int Context, bool SharesMap) {
  if (Context < 0)
    return Role::Unusable;
  for (std::unique_lock Lock(Mutex);; Lock.lock()) {
    auto Own = std::ranges::find(List, Context, &Open::Number);
    auto Undecided =
        std::ranges::find(List, std::optional<Role>(), &Open::Role);
    if (Own == List.end()) {
      Lock.unlock();
      if (!create(Context))
        return Role::Unusable;
    } else if (SharesMap && Undecided != List.end()) {
      Open Next = *Undecided;
      Lock.unlock();
      decideRole(Next);
    } else {
      return Own->Role.value_or(Role::Alone);
    }
  }
}

void Contexts::close(int Context) {
  forgetContext(Context);
  std::scoped_lock Lock(Mutex);
  std::erase_if(List, [&](const Open &Each) { return Each.Number == Context; });
  std::erase_if(Peers, [&](const auto &Access) {
    return Access.first.first == Context || Access.first.second == Context;
  });
  Discarded.erase(Context);
  // With no member left, any of the others can start a new map.
  if (!List.empty() && List.front().Role != Role::Member)
    for (Open &Each : List)
      Each.Role.reset();
}

std::vector<Contexts::Open> Contexts::members() {
  std::scoped_lock Lock(Mutex);
  return {List.begin(),
          List.begin() + std::ranges::count(List, Role::Member, &Open::Role)};
}

Contexts::Open Contexts::find(int Context) {
  std::scoped_lock Lock(Mutex);
  if (auto Found = std::ranges::find(List, Context, &Open::Number);
      Found != List.end())
    return *Found;
  return List.empty() ? Open() : List.front();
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
