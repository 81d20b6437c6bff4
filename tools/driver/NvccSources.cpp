//===- NvccSources.cpp - Compiles a source as nvcc would ------------------===//

#include "tools/driver/NvccSources.h"

#include "common/Text.h"
#include "tools/driver/ClangLine.h"
#include "tools/driver/Link.h"
#include "tools/driver/NvccTranslation.h"
#include "tools/driver/Targets.h"

#include <algorithm>
#include <set>

namespace gputaint {
namespace {

/// A flag that makes clang accept code that nvcc and gcc accept, and a mask of
/// the Scopes that need it.
struct Leniency {
  unsigned Languages;
  const char *Flag;
};

constexpr Leniency Leniencies[] = {
    // Options for gcc, and pragmas for nvcc.
    {ForSources, "-Qunused-arguments"},
    {ForSources, "-Wno-unknown-warning-option"},
    {ForSources, "-Wno-ignored-optimization-argument"},
    {ForSources, "-Wno-unknown-pragmas"},
    // A loop with `#pragma unroll` that cannot be unrolled.
    {ForCuda, "-Wno-pass-failed"},
    {ForCuda | ForCxx, "-Wno-c++11-narrowing"},
    {ForCuda | ForCxx, "-Wno-register"},
    {ForCuda | ForCxx, "-Wno-reserved-user-defined-literal"},
    {ForCuda | ForCxx, "-Wno-invalid-constexpr"},
    {ForCuda | ForCxx, "-Wno-vla-cxx-extension"},
    {ForCuda | ForCxx, "-Wno-missing-template-arg-list-after-template-kw"},
    {ForCuda | ForCxx, "-Wno-error=non-pod-varargs"},
    {ForC, "-Wno-error=implicit-function-declaration"},
    {ForC, "-Wno-error=implicit-int"},
    {ForC, "-Wno-error=int-conversion"},
    {ForC, "-Wno-error=incompatible-pointer-types"},
    {ForC, "-Wno-error=return-mismatch"},
};

} // namespace

SourceFlags::SourceFlags(const NvccLine &Line, const BuildOptions &Options,
                         DeviceOutput Output)
    : Line(Line), Options(Options),
      VersionMacros(versionMacros(Options.toolkit())) {
  bool IsQuiet = Line.has("disable-warnings");
  TargetFlags = translateTargets(Line, Options, Output, IsQuiet);
  for (const Piece &Each : Line.pieces())
    if (namesArchitectures(Each.Word))
      TargetFlags.push_back(Each.Word);
  if (!Options.emulates())
    Requested = architecturesIn(TargetFlags);
  fitArchitectures(TargetFlags, Options,
                   IsQuiet || Output == DeviceOutput::None);
  if (Options.emulates())
    Requested = architectures();
}

Arguments SourceFlags::architectures() const {
  return architecturesIn(TargetFlags);
}

Arguments SourceFlags::commonMacros() const {
  // Some of the toolkit's headers take __NVCC__ to mean that nvcc's builtins
  // exist. The headers in this folder hide the macro from them.
  Arguments Flags{"-I" + (installPrefix() / "include/gputaint/nvcc").string(),
                  "-D__NVCC__", "-D__NVCC_DIAG_PRAGMA_SUPPORT__=1"};
  append(Flags, VersionMacros);
  std::set<unsigned> Numbers;
  for (const std::string &Text : Requested)
    if (std::optional<SmName> Name = SmName::parse(Text))
      Numbers.insert(Name->Number);
  std::string List;
  for (unsigned Number : Numbers)
    List += concat(List.empty() ? "" : ",", Number, '0');
  // Clang has a list of its own, but only for CUDA sources.
  append(Flags, {"-U__CUDA_ARCH_LIST__", "-D__CUDA_ARCH_LIST__=" + List});
  return Flags;
}

Arguments SourceFlags::cudaMacros() const {
  Arguments Flags{"-Xarch_device", "-DCUDA_DOUBLE_MATH_FUNCTIONS"};
  // With __CUDACC_RDC__, CUB and Thrust would launch kernels from kernels.
  if (isRelocatable(Line))
    append(Flags, {"-D__CUDACC_RDC__", "-DCUB_DISABLE_CDP"});
  if (Line.has("device-debug"))
    Flags.emplace_back("-D__CUDACC_DEBUG__");
  // nvcc_compat.h defines nvcc's own macro, once cuda_runtime.h has been read.
  if (Line.has("extended-lambda") || Line.has("expt-extended-lambda"))
    Flags.emplace_back("-DGPUTAINT_EXTENDED_LAMBDA");
  if (Line.has("expt-relaxed-constexpr"))
    Flags.emplace_back("-D__CUDACC_RELAXED_CONSTEXPR__");
  // Clang gives OpenMP to the host pass alone, but both must see the same
  // declarations. With a later version than gcc 12's, omp.h relies on pragmas.
  if (std::ranges::count(Line.pieces(), "-fopenmp", &Piece::Word) != 0)
    append(Flags, {"-Xarch_device", "-D_OPENMP=201511"});

  // These two came with families, in CUDA 12.9.
  bool HasFamilies = SmName{100, "f"}.isSupported(Options.toolkit());
  for (const std::string &Text : Requested) {
    std::optional<SmName> Name = SmName::parse(Text);
    if (!Name || Name->Suffix.empty() || !HasFamilies)
      continue;
    bool IsSpecific = Name->Suffix == "a";
    std::string Pass =
        concat("-Xarch_sm_", Name->Number, IsSpecific ? "a" : "");
    append(
        Flags,
        {Pass, concat("-D__CUDA_ARCH_FAMILY_SPECIFIC__=", Name->Number, '0')});
    if (IsSpecific)
      append(Flags,
             {Pass, concat("-D__CUDA_ARCH_SPECIFIC__=", Name->Number, '0')});
  }
  return Flags;
}

Arguments SourceFlags::flagsFor(Scope Language) const {
  Arguments Flags = commonMacros();
  if (Language == ForCuda)
    append(Flags, cudaMacros());
  append(Flags, wordsFor(Line, Language));
  std::erase_if(Flags, namesArchitectures);
  if (Language == ForCuda) {
    append(Flags, TargetFlags);
    append(Flags, runtimeCheckFlags(Options));
    append(Flags, deviceFlags(Line, /*Optimises=*/true));
    if (isRelocatable(Line))
      Flags.emplace_back("-fgpu-rdc");
  } else if (Line.value("default-stream") == "per-thread") {
    Flags.emplace_back(PerThreadMacro);
  }
  for (const Leniency &Each : Leniencies)
    if (Each.Languages & Language)
      Flags.emplace_back(Each.Flag);
  return Flags;
}

} // namespace gputaint
