//===- ClosedCode.cpp - GPU code that the runtime cannot see --------------===//

#include "runtime/api/ClosedCode.h"

#include "common/Text.h"
#include "runtime/api/BareMpi.h"
#include "runtime/api/LoadedFiles.h"
#include "runtime/api/Real.h"
#include "runtime/host/Allocation.h"

#include <algorithm>
#include <dlfcn.h>
#include <map>
#include <mutex>
#include <set>

namespace gputaint::api {

namespace {

/// Thunk N uses record N. Both are 16 bytes long.
struct WatchRecord {
  void *Target;
  std::atomic<bool> HasRun;
};
constexpr size_t MaxWatched = 4096, ThunkBytes = 16;
static_assert(sizeof(WatchRecord) == ThunkBytes);

} // namespace

__attribute__((used)) static WatchRecord
    Records[MaxWatched] asm("watchRecords");
extern const char Thunks[] asm("watchThunks")
    __attribute__((visibility("hidden")));
asm(R"(
  .pushsection .text
  .balign 16
watchThunks:
  .set offset, 0
  .rept 4096
  movb $1, watchRecords + offset + 8(%rip)
  jmp *watchRecords + offset(%rip)
  .balign 16
  .set offset, offset + 16
  .endr
  .popsection
)");

namespace {

/// A closed function or file, and the library that it belongs to.
using Named = std::pair<std::string, std::string>;

bool hasAny(std::string_view Name, std::string_view Parts) {
  return std::ranges::any_of(split(Parts, ' '), [&](std::string_view Part) {
    return Name.find(Part) != std::string_view::npos;
  });
}

/// Whether a function of a library only sets things up.
bool isHarmless(std::string_view Name) {
  return hasAny(
             Name,
             "Create Destroy Init Get Set Comm ncclGroup GroupCount Logger") &&
         !hasAny(Name, "etMatrix etVector Exec Forward Backward");
}

std::string_view closedLibraryOf(const LoadedFile &File) {
  const auto *Found = std::ranges::find_if(ClosedLibraries, [&](auto Known) {
    return File.name().starts_with(Known);
  });
  return Found == std::end(ClosedLibraries) ? "" : *Found;
}

bool isVendorFile(const LoadedFile &File) {
  return !closedLibraryOf(File).empty() ||
         std::ranges::any_of(split(VendorFiles, ' '), [&](auto Prefix) {
           return File.name().starts_with(Prefix);
         });
}

/// What the names of a library's functions start with.
std::string_view prefixOf(std::string_view Library) {
  if (Library == "libcufile")
    return "cuFile";
  return Library == "librccl" ? "nccl" : Library.substr(3);
}

/// What one file imports of closed code.
struct Scan {
  struct Use {
    Named Function;
    LoadedFile::Import Import;
    void *Target;
    /// Whether the loader has filled the slot, which it may do at the first
    /// call.
    bool IsBound;
  };

  Scan(const LoadedFile &File, void *Handle,
       const std::set<std::string_view> &Libraries) {
    for (const LoadedFile::Import &Each : File.imports()) {
      std::string_view Name = Each.Name;
      RegistersModules |=
          Name == GPUTAINT_QUOTED(GPU_PRIVATE(RegisterFatBinary));
      auto Library = std::ranges::find_if(Libraries, [&](auto Known) {
        return Name.starts_with(prefixOf(Known));
      });
      if (Library != Libraries.end())
        Imported.insert(*Library);
      bool IsMpi = bare_mpi::sendsData(Name);
      if (Library != Libraries.end()
              ? isHarmless(Name)
              : !IsMpi && std::ranges::none_of(LowerCalls, [&](auto Prefix) {
                  return Name.starts_with(Prefix);
                }))
        continue;
      void *Target = std::atomic_ref(*Each.Slot).load();
      bool IsBound = !File.contains(addressOf(Target));
      if (!IsBound)
        Target = dlsym(RTLD_DEFAULT, Each.Name);
      if (!IsBound && !Target)
        Target = dlsym(Handle, Each.Name);
      // The runtime's own functions include summaries and thunks. A program
      // that is not position-independent has its own address for a function
      // that it keeps a pointer to, and calls through that pointer pass its
      // slot.
      if (Target && File.contains(addressOf(Target)))
        Target = findElsewhere(Each.Name);
      if (Target && !isOwnFunction(Target) && !bare_mpi::isFollowed(Target))
        (IsMpi ? MpiUses : Uses)
            .push_back(
                {{Each.Name,
                  Library == Libraries.end() ? "" : std::string(*Library)},
                 Each,
                 Target,
                 IsBound});
    }
  }

  std::vector<Use> Uses, MpiUses;
  std::set<std::string_view> Imported;
  bool RegistersModules = false;
};

class Watcher {
public:
  static Watcher &get() {
    static auto *const Instance = new Watcher;
    return *Instance;
  }

  /// The loader is asked without this object's lock, so several threads may
  /// scan one file. That does no harm.
  void update() {
    uint64_t Loads = countOfLoads(), Before = SeenLoads;
    if (Loads == Before)
      return;
    std::vector<LoadedFile> Files = loadedFiles();
    std::set<std::string_view> Libraries;
    for (const LoadedFile &File : Files)
      if (std::string_view Library = closedLibraryOf(File); !Library.empty())
        Libraries.insert(Library);
    for (const LoadedFile &File : Files)
      if (void *Handle = isVendorFile(File) ? nullptr : File.open()) {
        add(File, Scan(File, Handle, Libraries), Before != 0);
        dlclose(Handle);
      }
    std::scoped_lock Lock(Mutex);
    for (const LoadedFile &File : Files)
      if (std::string_view Library = closedLibraryOf(File); !Library.empty())
        LibraryFiles.emplace(File.name(), Library);
    SeenLoads = Loads;
  }

  std::vector<Named> inUse(bool IsFinal) {
    std::scoped_lock Lock(Mutex);
    std::set<Named> Found = IsFinal ? Unwatched : std::set<Named>();
    for (const auto &[Key, Index] : Watched)
      if (Records[Index].HasRun.exchange(false))
        Found.insert(Key.first);
    // If nothing imports from a library, its functions are looked up by name.
    for (const Named &File : LibraryFiles)
      if (IsFinal && !Imported.contains(File.second))
        Found.insert(File);
    return {Found.begin(), Found.end()};
  }

private:
  /// With \p IsLate, the file may have run since the first secret.
  void add(const LoadedFile &File, const Scan &Found, bool IsLate) {
    std::scoped_lock Lock(Mutex);
    bool IsNew = Scanned.emplace(File.Path, File.Base).second;
    Imported.insert(Found.Imported.begin(), Found.Imported.end());
    if (IsNew && !Found.RegistersModules && File.hasSection(DeviceCodeSection))
      Unwatched.emplace(
          File.Path.empty() ? program_invocation_short_name : File.name(), "");
    for (const Scan::Use &Each : Found.Uses)
      if (!Each.Import.IsInOffsetTable || !watch(File, Each) ||
          (IsLate && IsNew && Each.IsBound))
        Unwatched.insert(Each.Function);
    for (const Scan::Use &Each : Found.MpiUses)
      if (void *Check = bare_mpi::checkFor(Each.Import.Name, Each.Target);
          !Check || !File.redirect(Each.Import.Slot, Check) ||
          (IsLate && IsNew && Each.IsBound))
        Unwatched.emplace("MPI", "");
  }

  bool watch(const LoadedFile &File, const Scan::Use &Use) {
    std::pair Key(Use.Function, Use.Target);
    if (Watched.size() == MaxWatched && !Watched.contains(Key))
      return false;
    auto [Entry, IsNew] = Watched.try_emplace(Key, Watched.size());
    if (IsNew)
      Records[Entry->second].Target = Use.Target;
    return File.redirect(
        Use.Import.Slot,
        const_cast<char *>(Thunks + (Entry->second * ThunkBytes)));
  }

  std::atomic<uint64_t> SeenLoads;
  std::mutex Mutex;
  std::set<std::pair<std::string, uint64_t>> Scanned;
  /// The index of the record for each function and its address.
  std::map<std::pair<Named, void *>, size_t> Watched;
  std::set<Named> Unwatched, LibraryFiles;
  std::set<std::string_view> Imported;
};

} // namespace

void watchClosedCode() { Watcher::get().update(); }

std::vector<Named> closedCodeInUse(bool IsFinal) {
  Watcher::get().update();
  return Watcher::get().inUse(IsFinal);
}

} // namespace gputaint::api
