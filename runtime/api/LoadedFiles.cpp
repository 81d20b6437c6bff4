//===- LoadedFiles.cpp - The files that the process has loaded ------------===//
//
// These functions read the ELF structures that the dynamic loader has mapped.
// ClosedCode.cpp uses them to find and redirect a file's imports.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/LoadedFiles.h"

#include <algorithm>
#include <atomic>
#include <dlfcn.h>
#include <fstream>
#include <link.h>
#include <span>
#include <sys/mman.h>
#include <unistd.h>

namespace gputaint::api {

std::vector<LoadedFile> loadedFiles() {
  std::vector<LoadedFile> All;
  dl_iterate_phdr(
      [](dl_phdr_info *Info, size_t, void *List) {
        LoadedFile New{Info->dlpi_name, Info->dlpi_addr};
        for (const Elf64_Phdr &Segment :
             std::span(Info->dlpi_phdr, Info->dlpi_phnum)) {
          uint64_t Begin = New.Base + Segment.p_vaddr,
                   End = Begin + Segment.p_memsz;
          if (Segment.p_type == PT_DYNAMIC)
            New.Dynamic = reinterpret_cast<const Elf64_Dyn *>(Begin);
          else if (Segment.p_type == PT_GNU_RELRO)
            New.ReadOnly = {Begin, End};
          else if (Segment.p_type == PT_LOAD)
            New.Memory = {std::min(New.Memory.Begin, Begin),
                          std::max(New.Memory.End, End)};
        }
        if (New.Dynamic)
          static_cast<std::vector<LoadedFile> *>(List)->push_back(
              std::move(New));
        return 0;
      },
      &All);
  return All;
}

uint64_t countOfLoads() {
  uint64_t Count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info *Info, size_t, void *Out) {
        *static_cast<uint64_t *>(Out) = Info->dlpi_adds;
        return 1;
      },
      &Count);
  return Count;
}

bool isOwnFunction(const void *Function) {
  Dl_info OfRuntime{}, Other{};
  return dladdr(reinterpret_cast<void *>(&isOwnFunction), &OfRuntime) &&
         dladdr(Function, &Other) && OfRuntime.dli_fbase == Other.dli_fbase;
}

void *LoadedFile::open() const {
  void *Handle =
      dlopen(Path.empty() ? nullptr : Path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  // The file may have been unloaded since it was listed, and loaded again at
  // another address. This record would then be out of date.
  if (link_map *Now = nullptr;
      Handle &&
      (dlinfo(Handle, RTLD_DI_LINKMAP, static_cast<void *>(&Now)) != 0 ||
       Now->l_addr != Base)) {
    dlclose(Handle);
    return nullptr;
  }
  return Handle;
}

std::vector<LoadedFile::Import> LoadedFile::imports() const {
  uint64_t Entries[DT_NUM] = {};
  for (const Elf64_Dyn *Entry = Dynamic; Entry->d_tag != DT_NULL; ++Entry)
    if (Entry->d_tag < DT_NUM)
      Entries[Entry->d_tag] = Entry->d_un.d_val;
  // The loader adds the file's base to the addresses in the dynamic section,
  // unless that section is read-only. An address below the base still lacks it.
  auto At = [&](int Tag) {
    return Entries[Tag] + (Entries[Tag] < Base ? Base : 0);
  };
  std::vector<Import> All;
  for (auto [Table, Size] :
       {std::pair(DT_RELA, DT_RELASZ), std::pair(DT_JMPREL, DT_PLTRELSZ)})
    for (const Elf64_Rela &R :
         std::span(reinterpret_cast<const Elf64_Rela *>(At(Table)),
                   Entries[Size] / sizeof(Elf64_Rela)))
      if (const Elf64_Sym &S = reinterpret_cast<const Elf64_Sym *>(
              At(DT_SYMTAB))[ELF64_R_SYM(R.r_info)];
          S.st_shndx == SHN_UNDEF && S.st_name != 0)
        All.push_back(
            {reinterpret_cast<const char *>(At(DT_STRTAB) + S.st_name),
             reinterpret_cast<void **>(Base + R.r_offset),
             ELF64_R_TYPE(R.r_info) == R_X86_64_JUMP_SLOT ||
                 ELF64_R_TYPE(R.r_info) == R_X86_64_GLOB_DAT});
  return All;
}

bool LoadedFile::redirect(void **Slot, void *Target) const {
  uint64_t PageBytes = getpagesize(),
           Page = reinterpret_cast<uint64_t>(Slot) / PageBytes;
  // The loader makes only whole pages read-only, so a slot in the last, partial
  // page of that range stays writable.
  bool IsProtected =
      ReadOnly.Begin / PageBytes <= Page && Page < ReadOnly.End / PageBytes;
  auto Protect = [&](int Rights) {
    return !IsProtected || mprotect(reinterpret_cast<void *>(Page * PageBytes),
                                    PageBytes, Rights) == 0;
  };
  if (!Protect(PROT_READ | PROT_WRITE))
    return false;
  std::atomic_ref(*Slot).store(Target);
  Protect(PROT_READ);
  return true;
}

bool LoadedFile::hasSection(std::string_view Name) const {
  std::ifstream File(Path.empty() ? "/proc/self/exe" : Path, std::ios::binary);
  auto Read = [&](uint64_t Offset, void *Out, size_t Size) {
    return bool(File.seekg(std::streamoff(Offset))
                    .read(static_cast<char *>(Out), std::streamsize(Size)));
  };
  Elf64_Ehdr Header{};
  if (!Read(0, &Header, sizeof Header) || Header.e_shstrndx >= Header.e_shnum)
    return false;
  std::vector<Elf64_Shdr> Sections(Header.e_shnum);
  if (!Read(Header.e_shoff, Sections.data(),
            Sections.size() * sizeof(Elf64_Shdr)))
    return false;
  return std::ranges::any_of(Sections, [&](const Elf64_Shdr &Each) {
    std::string SectionName;
    File.seekg(
        std::streamoff(Sections[Header.e_shstrndx].sh_offset + Each.sh_name));
    return std::getline(File, SectionName, '\0') && SectionName == Name;
  });
}

} // namespace gputaint::api
