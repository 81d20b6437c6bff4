//===- NvccOptions.h - The table of nvcc's options --------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_DRIVER_NVCCOPTIONS_H
#define GPUTAINT_TOOLS_DRIVER_NVCCOPTIONS_H

#include <cstdint>
#include <span>
#include <string_view>

namespace gputaint {

/// A row of the table: one of nvcc's options, and how clang is made to do the
/// same.
struct NvccOption {
  enum FormTy : uint8_t {
    Flag,
    /// A value follows after a space or `=`.
    Value,
    /// The value is a list with commas, and the option may be repeated.
    List,
  };

  /// What becomes of the option. For those up to Linker, Text has clang's
  /// options, with `%` for the value.
  enum EffectTy : uint8_t {
    /// The option applies to every source.
    Sources,
    /// The option applies to CUDA and C++ sources.
    Cxx,
    /// The option applies to CUDA sources.
    Cuda,
    /// The option applies to the host code of every source, and to the link.
    Host,
    /// The option applies to the link, in its place among the inputs.
    Linker,
    /// The option's meaning depends on others, so NvccTranslation.cpp or
    /// NvccTargets.cpp reads it. Text says what it does.
    Combined,
    /// The option changes the steps of the build, so Nvcc.cpp reads it. Text
    /// says how.
    Steps,
    /// The option cannot change what the program does. Text says why.
    Harmless,
    /// Giving the option is an error. Text says why.
    Refused,
  };

  /// The long name, any former one, and any short one. A name may end in marks:
  ///   `*`  clang has it too, so gputaint-clang++ leaves it to clang;
  ///   `?`  likewise, unless its value is one that this row is for;
  ///   `+`  the value may also be joined to it, as in `-O3`.
  std::string_view Names;
  FormTy Form;
  /// The values that this row is for, with `|` between them, or NUMBER. If it
  /// is empty, the row is for any value. A row with no Names continues the
  /// option before it, and the first row that fits is used.
  std::string_view Values;
  EffectTy Effect;
  std::string_view Text;
};

std::span<const NvccOption> nvccOptions();

} // namespace gputaint

#endif
