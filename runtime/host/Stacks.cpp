//===- Stacks.cpp - The host's call stacks --------------------------------===//

#include "runtime/host/Stacks.h"

#include "common/Text.h"
#include "runtime/host/Build.h"

#include <algorithm>
#include <dlfcn.h>
#include <filesystem>
#include <link.h>
#include <unwind.h>

namespace gputaint {

namespace {

constexpr std::string_view LibraryPaths[] = {
    "/__clang_", "/amd_detail/", "_atomic_functions.hpp", "_intrinsics.hpp"};

struct CodeAddress {
  std::string Binary;
  uint64_t Offset;
};

std::vector<CodeAddress> locate(const std::vector<void *> &Returns) {
  Dl_info Own{};
  dladdr(reinterpret_cast<void *>(&locate), &Own);
  std::vector<CodeAddress> Result;
  for (void *Return : Returns) {
    Dl_info Info{};
    link_map *Map = nullptr;
    if (!dladdr1(Return, &Info, reinterpret_cast<void **>(&Map),
                 RTLD_DL_LINKMAP) ||
        Info.dli_fbase == Own.dli_fbase)
      continue;
    std::error_code Ignored;
    Result.push_back(
        {*Map->l_name ? Map->l_name
                      : std::filesystem::read_symlink("/proc/self/exe", Ignored)
                            .string(),
         reinterpret_cast<uint64_t>(Return) - 1 - Map->l_addr});
  }
  return Result;
}

std::string askSymbolizer(const std::vector<CodeAddress> &Addresses) {
  std::vector<std::string> Arguments;
  Arguments.reserve(Addresses.size());
  for (const CodeAddress &A : Addresses)
    Arguments.push_back(concat('"', A.Binary, "\" 0x", std::hex, A.Offset));
  return build::symbolize(Arguments);
}

/// The inline wrappers of the API headers say nothing about the program.
bool isWrapper(const Frame &F) {
  return F.File.ends_with("/gputaint.h") ||
         F.File.ends_with("/cuda_runtime.h") ||
         F.File.ends_with("/hip_runtime_api.h") ||
         F.Function.find("__device_stub__") != std::string::npos;
}

/// For each address, the symbolizer prints a function and a `file:line:column`
/// for each inlined frame, and then an empty line.
Stack symbolize(const std::vector<void *> &Returns) {
  std::vector<CodeAddress> Addresses = locate(Returns);
  std::string Output = Addresses.empty() ? "" : askSymbolizer(Addresses);
  std::vector Lines = split(Output, '\n');
  Stack Frames;
  size_t Next = 0;
  for (const CodeAddress &A : Addresses) {
    Frame Unknown{"??", concat(A.Binary, "+0x", std::hex, A.Offset), 0};
    if (Next + 1 >= Lines.size())
      Frames.push_back(Unknown);
    for (; Next + 1 < Lines.size() && !Lines[Next].empty(); Next += 2) {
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
      if (F.Function == "main")
        return Frames;
    }
    ++Next;
  }
  return Frames;
}

} // namespace

std::string Frame::location() const {
  return Line ? concat(File, ':', Line) : File;
}

/// Each address that matches fixes the size of the next frame.
__attribute__((no_sanitize("address", "thread"))) bool
StackDepot::Trace::isCurrent() const {
  for (const auto &[Slot, Return] : Slots)
    if (*Slot != Return)
      return false;
  return true;
}

__attribute__((noinline)) StackDepot::Id StackDepot::capture(int MaxDepth) {
  constexpr size_t MaxFrames = 4096, MaxTraces = 64;
  if (Traces.size() > MaxFrames)
    Traces.clear();
  std::vector<Trace> &Known = Traces[{__builtin_frame_address(0), MaxDepth}];
  for (const Trace &T : Known)
    if (T.isCurrent())
      return T.Entry;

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
  // The first is this function's own.
  if (!New.Slots.empty())
    New.Slots.erase(New.Slots.begin());
  std::vector<void *> Returns;
  Returns.reserve(New.Slots.size());
  for (auto [Slot, Return] : New.Slots)
    Returns.push_back(Return);
  auto [Found, IsNew] = Ids.try_emplace(std::move(Returns), Entries.size());
  if (IsNew)
    Entries.push_back({&Found->first, std::nullopt});
  New.Entry = Found->second;
  if (Known.size() < MaxTraces && New.isCurrent())
    Known.push_back(std::move(New));
  return Found->second;
}

StackDepot::Id StackDepot::add(Stack Frames) {
  Entries.push_back({nullptr, std::move(Frames)});
  return Entries.size() - 1;
}

Frame ownFrame(const Stack &Frames) {
  for (const Frame &F : Frames)
    if (!isWrapper(F) &&
        std::ranges::none_of(LibraryPaths, [&](std::string_view Part) {
          return F.File.find(Part) != std::string::npos;
        }))
      return F;
  return Frames.empty() ? Frame() : Frames.front();
}

const Stack &StackDepot::read(Id Which) {
  Entry &E = Entries.at(Which);
  return E.Frames ? *E.Frames : E.Frames.emplace(symbolize(*E.Addresses));
}

} // namespace gputaint
