//===- Devices.cpp - The devices that the runtime uses --------------------===//

#include "runtime/api/Devices.h"

#include <algorithm>
#include <utility>

namespace gputaint::api {

int currentDevice() {
  KeepLastError Hidden;
  int Ordinal = 0;
  return REAL(GetDevice)(&Ordinal) == Success ? Ordinal : -1;
}

Scope::Scope(int Ordinal) {
  (void)REAL(ThreadExchangeStreamCaptureMode)(&Mode);
  if (Ordinal >= 0 && REAL(GetDevice)(&Former) == Success && Former != Ordinal)
    (void)REAL(SetDevice)(Ordinal);
  else
    Former = -1;
}

Scope::~Scope() {
  if (Former >= 0)
    (void)REAL(SetDevice)(Former);
  (void)REAL(ThreadExchangeStreamCaptureMode)(&Mode);
}

Devices &Devices::get() {
  static auto *const Instance = new Devices;
  return *Instance;
}

bool Devices::connect(int From, int To) {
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
  Peers.try_emplace({From, To}, Error != Success);
  return true;
}

bool Devices::open(int Ordinal, bool SharesMap) {
  std::scoped_lock Lock(Mutex);
  Scope Hidden(Ordinal);
  Open New{Ordinal};
  auto IsPeer = [&](const Open &Other) {
    return connect(Ordinal, Other.Ordinal) && connect(Other.Ordinal, Ordinal);
  };
  if (Ordinal < 0 || (SharesMap && !std::ranges::all_of(List, IsPeer)) ||
      REAL(DeviceGetAttribute)(&New.Processors, ProcessorCountAttribute,
                               Ordinal) != Success ||
      REAL(StreamCreateWithFlags)(&New.Own, GPU(StreamNonBlocking)) != Success)
    return false;
  List.push_back(New);
  return true;
}

void Devices::close(int Ordinal) {
  std::scoped_lock Lock(Mutex);
  std::erase_if(List, [&](const Open &D) { return D.Ordinal == Ordinal; });
  std::erase_if(Peers, [&](const auto &Access) {
    return Access.first.first == Ordinal || Access.first.second == Ordinal;
  });
}

std::vector<int> Devices::opened() {
  std::scoped_lock Lock(Mutex);
  std::vector<int> Ordinals(List.size());
  std::ranges::transform(List, Ordinals.begin(), &Open::Ordinal);
  return Ordinals;
}

bool Devices::areSeveral() {
  std::scoped_lock Lock(Mutex);
  return List.size() > 1;
}

Devices::Open Devices::find(int Ordinal) {
  std::scoped_lock Lock(Mutex);
  if (auto Found = std::ranges::find(List, Ordinal, &Open::Ordinal);
      Found != List.end())
    return *Found;
  return List.empty() ? Open() : List.front();
}

int Devices::likelyOwner(void *Stream) {
  if (!areSeveral())
    return first().Ordinal;
  int Ordinal = find(currentDevice()).Ordinal;
  std::scoped_lock Lock(Mutex);
  auto Found = std::ranges::find(List, static_cast<Queue>(Stream), &Open::Own);
  return Found == List.end() ? Ordinal : Found->Ordinal;
}

std::optional<Status> Devices::setPeerAccess(int Peer, bool Enables) {
  std::scoped_lock Lock(Mutex);
  auto Found = Peers.find({currentDevice(), Peer});
  if (Found == Peers.end())
    return std::nullopt;
  if (std::exchange(Found->second, Enables) != Enables)
    return Success;
  Status Error = Enables ? GPU(ErrorPeerAccessAlreadyEnabled)
                         : GPU(ErrorPeerAccessNotEnabled);
  setLastError(Error);
  return Error;
}

} // namespace gputaint::api

using namespace gputaint::api;

namespace {

template <typename Fn> Status changeAccess(int Peer, bool Enables, Fn Call) {
  std::optional<Status> Error = Devices::get().setPeerAccess(Peer, Enables);
  return Error ? *Error : Call();
}

} // namespace

INTERPOSE(DeviceEnablePeerAccess, (int Peer, unsigned Flags), (Peer, Flags),
          Flags ? Call() : changeAccess(Peer, true, Call))
INTERPOSE(DeviceDisablePeerAccess, (int Peer), (Peer),
          changeAccess(Peer, false, Call))
