//===- Stacks.cpp - The host's call stacks --------------------------------===//

#include "runtime/host/Stacks.h"

#include "common/Text.h"
#include "runtime/host/Build.h"
#include "runtime/host/Python.h"

#include <algorithm>
#include <cassert>
#include <dlfcn.h>
#include <filesystem>
#include <link.h>
#include <span>
#include <unwind.h>

namespace gputaint {

namespace {

/// Stacks leave out the frames of binaries with these in their paths:
/// gputaint's library for MPI, and Python's own modules, such as ctypes.
constexpr std::string_view HiddenBinaries[] = {"libgputaint_mpi",
                                               "/lib-dynload/"};

/// Source files with these in their paths belong to libraries, and so are not
/// the place of a finding.
constexpr std::string_view LibraryPaths[] = {
    "/__clang_",       "/amd_detail/",           "_atomic_functions.hpp",
    "_intrinsics.hpp", "gputaint/nvcc_compat.h", "gputaint/hip_compat.h",
    "/lib/python3.",   "/site-packages/",        "/dist-packages/"};

/// Once the depot is full, a new stack keeps only this many native frames, of
/// which about half are the runtime's own. It keeps half as many of Python's.
constexpr size_t ShortFrames = 12;

bool hasAnyOf(std::string_view Path, std::span<const std::string_view> Parts) {
  return std::ranges::any_of(Parts, [&](std::string_view Part) {
    return Path.find(Part) != std::string_view::npos;
  });
}

struct CodeAddress {
  std::string Binary;
  uint64_t Offset;
};

/// Returns the file and the offset of the call before the return address \p
/// Return. Returns std::nullopt for the runtime's own code, for HiddenBinaries,
/// and for code that is in no file.
std::optional<CodeAddress> locate(void *Return) {
  Dl_info OfRuntime{}, Info{};
  link_map *Map = nullptr;
  dladdr(reinterpret_cast<void *>(&locate), &OfRuntime);
  if (!dladdr1(Return, &Info, reinterpret_cast<void **>(&Map),
               RTLD_DL_LINKMAP) ||
      Info.dli_fbase == OfRuntime.dli_fbase ||
      hasAnyOf(Map->l_name, HiddenBinaries))
    return std::nullopt;
  std::error_code Ignored;
  return CodeAddress{
      *Map->l_name
          ? Map->l_name
          : std::filesystem::read_symlink("/proc/self/exe", Ignored).string(),
      reinterpret_cast<uint64_t>(Return) - 1 - Map->l_addr};
}

/// Whether \p F is an inline wrapper from an API's header, or a kernel's launch
/// stub. Such frames say nothing about the program, and are left out.
bool isWrapper(const Frame &F) {
  return F.File.ends_with("/gputaint.h") ||
         F.File.ends_with("/cuda_runtime.h") ||
         F.File.ends_with("/hip_runtime_api.h") ||
         F.Function.find("__device_stub__") != std::string::npos;
}

bool isUserFrame(const Frame &F) {
  return !isWrapper(F) && !hasAnyOf(F.File, LibraryPaths);
}

/// Parses the symbolizer's \p Output for \p A. It has two lines for each frame:
/// the function, and `file:line:column`.
Stack parseFrames(const CodeAddress &A, std::string_view Output) {
  Frame Unknown{"??", concat(A.Binary, "+0x", std::hex, A.Offset), 0};
  std::vector Lines = split(Output, '\n');
  if (Lines.size() < 2)
    return {Unknown};
  Stack Frames;
  for (size_t Next = 0; Next + 1 < Lines.size() && !Lines[Next].empty();
       Next += 2) {
    std::string_view Place =
        Lines[Next + 1].substr(0, Lines[Next + 1].rfind(':'));
    size_t Colon = Place.rfind(':');
    Frame F{std::string(Lines[Next]),
            std::filesystem::path(Place.substr(0, Colon)).lexically_normal(),
            parseNumber(Place.substr(Colon + 1)).value_or(0)};
    if (isWrapper(F))
      continue;
    if (F.Line == 0)
      F.File = Unknown.File;
    Frames.push_back(F);
  }
  return Frames;
}

} // namespace

std::string Frame::location() const {
  return Line ? concat(File, ':', Line) : File;
}

/// Whether the calling thread's stack still has this trace's return addresses.
/// The slots are read from the innermost frame outwards. Each address that
/// matches fixes the size of the next frame, so no read leaves the live stack.
__attribute__((no_sanitize("address", "thread"))) bool
StackDepot::Trace::isCurrent() const {
  for (const auto &[Slot, Return] : Slots)
    if (*Slot != Return)
      return false;
  return true;
}

thread_local StackDepot::Id StackDepot::Pinned = None;

StackDepot::Id StackDepot::capture(int MaxDepth, bool WithPython) {
  if (Pinned != None)
    return Pinned;
  Id Native = captureNative(MaxDepth);
  Stack Callers = WithPython ? python::callers(MaxDepth) : Stack();
  if (Callers.empty() || Native == None)
    return Native;
  // The Python frames take the place of the interpreter's own, and of all that
  // lie beyond those.
  std::unique_lock Lock(Mutex);
  const std::vector<void *> &Returns = *Entries[Native].Addresses;
  Lock.unlock();
  std::vector Inner(Returns.begin(),
                    std::ranges::find_if(Returns, python::isInterpreterCode));
  Lock.lock();
  return intern(
      {Entries[intern(std::move(Inner))].Addresses, std::move(Callers), ""});
}

StackDepot::Id StackDepot::capturePython() {
  Stack Callers = python::callers(MaxFrames);
  std::scoped_lock Lock(Mutex);
  return Callers.empty() ? None : intern({nullptr, std::move(Callers), ""});
}

StackDepot::Id StackDepot::ofOperator(Id Caller, std::string Name) {
  std::scoped_lock Lock(Mutex);
  Entry New = Entries.at(Caller);
  New.Operator = std::move(Name);
  return intern(std::move(New));
}

std::string StackDepot::operatorAt(Id Which) {
  std::scoped_lock Lock(Mutex);
  return Entries.at(Which).Operator;
}

__attribute__((noinline)) StackDepot::Id
StackDepot::captureNative(int MaxDepth) {
  constexpr size_t MaxKeys = 4096, MaxTraces = 64;
  std::pair Key(__builtin_frame_address(0), MaxDepth);
  std::unique_lock Lock(Mutex);
  if (Traces.size() > MaxKeys)
    Traces.clear();
  for (const Trace &T : Traces[Key])
    if (T.isCurrent())
      return T.Entry;
  // Unwind without the lock, because the unwinder asks the dynamic loader for
  // each frame's file, and so may wait for it.
  Lock.unlock();

  Trace New;
  New.Slots.reserve(MaxDepth);
  _Unwind_Backtrace(
      [](_Unwind_Context *Frame, void *Into) {
        auto &Slots = static_cast<Trace *>(Into)->Slots;
        if (uintptr_t Return = _Unwind_GetIP(Frame))
          Slots.emplace_back(reinterpret_cast<void **>(_Unwind_GetCFA(Frame)) -
                                 1,
                             reinterpret_cast<void *>(Return));
        return Slots.size() < Slots.capacity() ? _URC_NO_REASON
                                               : _URC_END_OF_STACK;
      },
      &New);
  // The first return address is in this function itself.
  if (!New.Slots.empty())
    New.Slots.erase(New.Slots.begin());
  std::vector<void *> Returns;
  Returns.reserve(New.Slots.size());
  for (auto [Slot, Return] : New.Slots)
    Returns.push_back(Return);
  Lock.lock();
  Id Entry = New.Entry = intern(std::move(Returns));
  if (std::vector<Trace> &Recent = Traces[Key];
      Recent.size() < MaxTraces && New.isCurrent())
    Recent.push_back(std::move(New));
  return Entry;
}

StackDepot::Id StackDepot::intern(std::vector<void *> Returns) {
  if (Ids.size() >= MaxWholeStacks && !Ids.contains(Returns))
    Returns.resize(std::min(Returns.size(), ShortFrames));
  if (Ids.size() >= 2 * MaxWholeStacks && !Ids.contains(Returns))
    return None;
  auto [Found, IsNew] = Ids.try_emplace(std::move(Returns), Entries.size());
  if (IsNew) {
    Entries.push_back({&Found->first, {}, ""});
    for (void *Return : Found->first)
      if (!Symbolized.contains(Return))
        Unsymbolized.insert(Return);
  }
  return Found->second;
}

StackDepot::Id StackDepot::intern(Entry New) {
  if (CompositeIds.size() >= MaxWholeStacks && !CompositeIds.contains(New))
    New.Frames.resize(std::min(New.Frames.size(), ShortFrames / 2));
  if (CompositeIds.size() >= 2 * MaxWholeStacks && !CompositeIds.contains(New))
    return None;
  auto [Found, IsNew] = CompositeIds.try_emplace(New, Entries.size());
  if (IsNew)
    Entries.push_back(std::move(New));
  return Found->second;
}

StackDepot::Id StackDepot::add(Stack Frames) {
  std::scoped_lock Lock(Mutex);
  Entries.push_back({nullptr, std::move(Frames), ""});
  return Entries.size() - 1;
}

bool StackDepot::isSymbolized() {
  std::scoped_lock Lock(Mutex);
  return Unsymbolized.empty();
}

bool StackDepot::isFull() {
  std::scoped_lock Lock(Mutex);
  return std::max(Ids.size(), CompositeIds.size()) > MaxWholeStacks;
}

void StackDepot::symbolize() {
  std::unique_lock Lock(Mutex);
  std::set<void *> Wanted = Unsymbolized;
  Lock.unlock();
  for (void *Return : Wanted) {
    Stack Frames;
    if (std::optional<CodeAddress> A = locate(Return)) {
      std::scoped_lock Turn(SymbolizerMutex);
      Frames = parseFrames(*A, build::symbolize(A->Binary, A->Offset));
    }
    std::scoped_lock Again(Mutex);
    Symbolized.try_emplace(Return, std::move(Frames));
    Unsymbolized.erase(Return);
  }
}

/// Calls \p Visit for each frame, until it returns false or has seen `main`.
template <typename Fn> void StackDepot::forEachFrame(Id Which, Fn Visit) {
  std::scoped_lock Lock(Mutex);
  const Entry &E = Entries.at(Which);
  bool HasPython = E.Addresses && !E.Frames.empty();
  for (void *Return :
       E.Addresses ? std::span(*E.Addresses) : std::span<void *const>()) {
    auto Frames = Symbolized.find(Return);
    assert(Frames != Symbolized.end() && "the stack has not been symbolized");
    if (Frames == Symbolized.end())
      continue;
    for (const Frame &F : Frames->second) {
      // Under Python, the frames that have no line are those of a framework's
      // libraries, and would bury the lines that matter.
      if (HasPython && F.Line == 0)
        continue;
      if (!Visit(F) || F.Function == "main")
        return;
    }
  }
  for (const Frame &F : E.Frames)
    if (!Visit(F))
      return;
}

Stack StackDepot::read(Id Which) {
  Stack Frames;
  forEachFrame(Which, [&](const Frame &F) {
    Frames.push_back(F);
    return true;
  });
  return Frames;
}

Frame StackDepot::place(Id Which) {
  Stack Innermost;
  forEachFrame(Which, [&](const Frame &F) {
    Innermost.push_back(F);
    return !isUserFrame(F);
  });
  return ownFrame(Innermost);
}

void StackDepot::afterFork(bool InChild) {
  // A thread that does not exist in the child may have held the symbolizer's
  // lock.
  if (InChild)
    std::construct_at(&SymbolizerMutex);
  Mutex.unlock();
}

Frame ownFrame(const Stack &Frames) {
  if (auto Found = std::ranges::find_if(Frames, isUserFrame);
      Found != Frames.end())
    return *Found;
  return Frames.empty() ? Frame() : Frames.front();
}

} // namespace gputaint
