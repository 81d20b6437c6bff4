//===- ClosedCode.cpp - Finds GPU code that the runtime cannot see --------===//
//
// Some libraries reach the driver by private routes. What the program can ask
// of them shows in the symbols that its loaded files import.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Real.h"

#include "common/Text.h"

#include <algorithm>
#include <dlfcn.h>
#include <link.h>
#include <span>

namespace gputaint::api {
namespace {

struct Object {
  std::string Path;
  uint64_t Base;
  const Elf64_Dyn *Dynamic;

  std::string_view name() const {
    return std::string_view(Path).substr(Path.rfind('/') + 1);
  }
};

std::vector<Object> loadedObjects() {
  std::vector<Object> All;
  dl_iterate_phdr(
      [](dl_phdr_info *Info, size_t, void *List) {
        for (const Elf64_Phdr &Segment :
             std::span(Info->dlpi_phdr, Info->dlpi_phnum))
          if (Segment.p_type == PT_DYNAMIC)
            static_cast<std::vector<Object> *>(List)->push_back(
                {Info->dlpi_name, Info->dlpi_addr,
                 reinterpret_cast<const Elf64_Dyn *>(Info->dlpi_addr +
                                                     Segment.p_vaddr)});
        return 0;
      },
      &All);
  return All;
}

void addImports(const Object &O, std::set<std::string> &Imports) {
  uint64_t Entries[DT_NUM] = {};
  for (const Elf64_Dyn *Entry = O.Dynamic; Entry->d_tag != DT_NULL; ++Entry)
    if (Entry->d_tag < DT_NUM)
      Entries[Entry->d_tag] = Entry->d_un.d_val;
  // The loader has relocated these, unless the section is read-only.
  auto At = [&](int Tag) {
    return Entries[Tag] + (Entries[Tag] < O.Base ? O.Base : 0);
  };
  for (auto [Table, Size] :
       {std::pair(DT_RELA, DT_RELASZ), std::pair(DT_JMPREL, DT_PLTRELSZ)})
    for (const Elf64_Rela &R :
         std::span(reinterpret_cast<const Elf64_Rela *>(At(Table)),
                   Entries[Size] / sizeof(Elf64_Rela)))
      if (const Elf64_Sym &S = reinterpret_cast<const Elf64_Sym *>(
              At(DT_SYMTAB))[ELF64_R_SYM(R.r_info)];
          S.st_shndx == SHN_UNDEF)
        Imports.insert(
            reinterpret_cast<const char *>(At(DT_STRTAB) + S.st_name));
}

bool isOwn(const void *Function) {
  Dl_info Own{}, Other{};
  return dladdr(reinterpret_cast<void *>(&isOwn), &Own) &&
         dladdr(Function, &Other) && Own.dli_fbase == Other.dli_fbase;
}

bool hasAny(std::string_view Name, std::string_view Parts) {
  return std::ranges::any_of(split(Parts, ' '), [&](std::string_view Part) {
    return Name.find(Part) != std::string_view::npos;
  });
}

/// Whether a function of a library only sets things up.
bool isHarmless(std::string_view Name) {
  return hasAny(Name, "Create Destroy Init Get Set Comm Group Logger") &&
         !hasAny(Name, "etMatrix etVector Exec Forward Backward");
}

const std::string_view *closedLibraryOf(const Object &O) {
  const auto *Found = std::ranges::find_if(
      ClosedLibraries, [&](auto Known) { return O.name().starts_with(Known); });
  return Found == std::end(ClosedLibraries) ? nullptr : Found;
}

} // namespace

void *findElsewhere(const char *Name) {
  for (const Object &O : loadedObjects())
    if (void *Library = O.Path.empty()
                            ? nullptr
                            : dlopen(O.Path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
      if (void *Found = dlsym(Library, Name); Found && !isOwn(Found))
        return Found;
      dlclose(Library);
    }
  return nullptr;
}

std::set<std::string> findClosedCode(const std::set<std::string> &Summarized) {
  std::vector<Object> Objects = loadedObjects();
  std::set<std::string> Imports, Found;
  for (const Object &O : Objects)
    if (!closedLibraryOf(O) && !O.name().starts_with("libamdhip64") &&
        !O.name().starts_with("libhsa"))
      addImports(O, Imports);
  auto Report = [&](const std::string &Function) {
    if (!isOwn(dlsym(RTLD_DEFAULT, Function.c_str())) &&
        !Summarized.contains(Function))
      Found.insert(Function);
  };
  for (const std::string &Name : Imports)
    if (std::ranges::any_of(split(LowerCalls, ' '), [&](auto Prefix) {
          return Name.starts_with(Prefix);
        }))
      Report(Name);

  for (const Object &O : Objects) {
    const std::string_view *Library = closedLibraryOf(O);
    if (!Library || Summarized.contains(std::string(*Library)))
      continue;
    // If nothing imports from it, its functions are looked up at run time.
    std::string Prefix(*Library == "librccl" ? "nccl" : Library->substr(3));
    auto Import = Imports.lower_bound(Prefix);
    if (Import == Imports.end() || !Import->starts_with(Prefix))
      Found.emplace(O.name());
    for (; Import != Imports.end() && Import->starts_with(Prefix); ++Import)
      if (!isHarmless(*Import))
        Report(*Import);
  }
  return Found;
}

} // namespace gputaint::api
