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

/// The record of one watched function. Thunk N, in the assembly below, sets
/// HasRun in record N and jumps to its Target. A thunk and a record both take
/// 16 bytes, so one offset finds both.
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

/// The name of a closed function or file, and that of its library. The second
/// is empty if it belongs to none of ClosedLibraries.
using NameInLibrary = std::pair<std::string, std::string>;

/// Whether \p Name contains one of \p Parts, which spaces separate.
bool hasAny(std::string_view Name, std::string_view Parts) {
  return std::ranges::any_of(split(Parts, ' '), [&](std::string_view Part) {
    return Name.find(Part) != std::string_view::npos;
  });
}

/// Whether a closed library's function only creates, destroys or configures
/// something, and so moves none of the program's data. This goes by its name.
bool isHarmless(std::string_view Name) {
  return hasAny(
             Name,
             "Create Destroy Init Get Set Comm ncclGroup GroupCount Logger") &&
         !hasAny(Name, "etMatrix etVector Exec Forward Backward");
}

/// Returns the entry of ClosedLibraries for \p File, or an empty string.
std::string_view closedLibraryOf(const LoadedFile &File) {
  const auto *Found =
      std::ranges::find_if(ClosedLibraries, [&](auto Candidate) {
        return File.name().starts_with(Candidate);
      });
  return Found == std::end(ClosedLibraries) ? "" : *Found;
}

bool isVendorFile(const LoadedFile &File) {
  return !closedLibraryOf(File).empty() ||
         std::ranges::any_of(split(VendorFiles, ' '), [&](auto Prefix) {
           return File.name().starts_with(Prefix);
         });
}

/// Returns the prefix of the names of a library's functions, such as "cublas"
/// for "libcublas".
std::string_view prefixOf(std::string_view Library) {
  if (Library == "libcufile")
    return "cuFile";
  return Library == "librccl" ? "nccl" : Library.substr(3);
}

/// The closed functions, and the sending functions of MPI, that one loaded file
/// imports.
struct Scan {
  struct Use {
    NameInLibrary Function;
    LoadedFile::Import Import;
    void *Target;
    /// Whether the loader has filled the import's slot. With lazy binding it
    /// does so at the first call, so a function that is not bound has not run.
    bool IsBound;
  };

  Scan(const LoadedFile &File, void *Handle,
       const std::set<std::string_view> &Libraries) {
    for (const LoadedFile::Import &Each : File.imports()) {
      std::string_view Name = Each.Name;
      RegistersModules |=
          Name == GPUTAINT_QUOTED(GPU_PRIVATE(RegisterFatBinary));
      auto Library = std::ranges::find_if(Libraries, [&](auto Candidate) {
        return Name.starts_with(prefixOf(Candidate));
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
      // If a program is not position-independent and takes a function's
      // address, that address is a stub in the program itself. The stub calls
      // through this same slot, so the real definition must be found in another
      // file.
      if (Target && File.contains(addressOf(Target)))
        Target = findElsewhere(Each.Name);
      // A slot that leads into the runtime has a summary or a thunk already.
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

/// Redirects the imports of closed functions to thunks, and says which have
/// run. It is thread-safe.
class Watcher {
public:
  static Watcher &get() {
    static auto *const Instance = new Watcher;
    return *Instance;
  }

  /// Scans the loaded files, if any has been loaded since the last call. This
  /// object's lock is not held while the dynamic loader is asked, so several
  /// threads may scan one file, which does no harm.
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

  std::vector<NameInLibrary> inUse(bool IsFinal) {
    std::scoped_lock Lock(Mutex);
    std::set<NameInLibrary> Found =
        IsFinal ? Unwatched : std::set<NameInLibrary>();
    for (const auto &[Key, Index] : Watched)
      if (Records[Index].HasRun.exchange(false))
        Found.insert(Key.first);
    // If a closed library is loaded but no file imports from it, the program
    // probably finds its functions with `dlsym`. Those calls cannot be watched,
    // so the library itself is reported.
    for (const NameInLibrary &File : LibraryFiles)
      if (IsFinal && !Imported.contains(File.second))
        Found.insert(File);
    return {Found.begin(), Found.end()};
  }

private:
  /// Watches the imports that \p Found lists for \p File, and notes those that
  /// cannot be watched. \p IsLate says that the file was loaded after watching
  /// began. It may then have called any bound function unseen.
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

  /// Points the slot of \p Use at a thunk. Returns false if no thunk is left,
  /// or the slot cannot be written.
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
  std::map<std::pair<NameInLibrary, void *>, size_t> Watched;
  std::set<NameInLibrary> Unwatched, LibraryFiles;
  std::set<std::string_view> Imported;
};

} // namespace

void watchClosedCode() { Watcher::get().update(); }

std::vector<NameInLibrary> closedCodeInUse(bool IsFinal) {
  Watcher::get().update();
  return Watcher::get().inUse(IsFinal);
}

} // namespace gputaint::api
