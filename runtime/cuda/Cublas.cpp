//===- Cublas.cpp - Summaries of cuBLAS and cuBLASLt ----------------------===//
//
// This file interposes on each function of common/CublasCalls.def, and on
// cublasLtMatmul. A describer in common/Cublas.h turns the call's parameters
// into a product, a solve or a copy, and CublasFlows.h says how taint passes
// through it. The library's headers are not needed to build this.
//
//===----------------------------------------------------------------------===//

#include "common/CublasLt.h"
#include "runtime/api/Copies.h"
#include "runtime/cuda/CublasFlows.h"

#include <map>
#include <mutex>

namespace gputaint::api {

namespace {

/// The workspace that the program has given each handle. It must be recorded,
/// since cuBLAS has no function that returns it.
class Workspaces {
public:
  static Workspaces &get() {
    static auto *const Instance = new Workspaces;
    return *Instance;
  }

  /// Records only the first byte of a workspace. cuBLAS does not say how much
  /// of it a call uses, and tainting tens of megabytes in each call would cost
  /// more than most products. One tainted byte is enough for a free to erase
  /// all of it.
  void set(void *Handle, const char *Start, size_t Size) {
    std::scoped_lock Lock(Mutex);
    OfHandle[Handle] = {Start, std::min<size_t>(Size, 1)};
  }

  void forget(void *Handle) {
    std::scoped_lock Lock(Mutex);
    OfHandle.erase(Handle);
  }

  Workspace of(void *Handle) {
    std::scoped_lock Lock(Mutex);
    auto Found = OfHandle.find(Handle);
    return Found == OfHandle.end() ? Workspace() : Found->second;
  }

private:
  std::mutex Mutex;
  std::map<void *, Workspace> OfHandle;
};

VendorStream streamOf(void *Handle) {
  VendorStream In = nullptr;
  (void)REAL_SYMBOL(cublasGetStream_v2, Status(void *, VendorStream *))(Handle,
                                                                        &In);
  return In;
}

bool hasScalesOnDevice(void *Handle) {
  int Mode = 0;
  (void)REAL_SYMBOL(cublasGetPointerMode_v2, Status(void *, int *))(Handle,
                                                                    &Mode);
  return Mode != 0;
}

/// Returns a function that makes the real call. It uses Call::raw(), since the
/// statuses of cuBLAS must not be read as CUDA's.
auto realOf(const Call &C) {
  return [&C] { return Status(C.raw()); };
}

Status summarize(const blas::Products &What, const Call &C) {
  return Summary::around(realOf(C), [&] {
    const Summary S(C.Name, streamOf(What.Handle));
    for (const blas::Product &Each : What.Groups)
      follow(S, Each, hasScalesOnDevice(What.Handle),
             Workspaces::get().of(What.Handle));
  });
}

Status summarize(const blas::Solve &What, const Call &C) {
  return Summary::around(realOf(C), [&] {
    follow(Summary(C.Name, streamOf(What.Handle)), What,
           Workspaces::get().of(What.Handle));
  });
}

/// A copy is followed, reported and withheld just as cudaMemcpy2D is.
Status summarize(const blas::Copy &What, const Call &C) {
  if (!Summary::isOutermost() || Runtime::get().Mode.IsInert ||
      !What.isWellFormed() || What.isEmpty() || What.ToPitch < What.Length ||
      What.FromPitch < What.Length)
    return realOf(C)();
  uint64_t Element = What.ElementBytes;
  Transfer Lines{What.To,
                 What.From,
                 What.Length * Element,
                 uint64_t(What.Lines),
                 What.ToPitch * Element,
                 What.FromPitch * Element};
  Status Result = Success;
  auto Copy = [&] {
    Result = Summary::callUnfollowed(realOf(C));
    return Result == Success ? Success : cudaErrorUnknown;
  };
  (void)transfer(Call(C.Name, legacyStream(), Copy), {{Lines}},
                 C.stream(static_cast<VendorStream>(What.Stream)), What.Waits);
  return Result;
}

template <SymbolName Name, auto Describer> struct Summarized;
template <SymbolName Name, typename What, typename... Params,
          What (*Describer)(Params...)>
struct Summarized<Name, Describer> {
  static Status call(Params... Args) {
    auto Real = [&] {
      return RealFunction<Status(Params...)>{SlotOf<Name>.get()}(Args...);
    };
    return summarize(Describer(Args...), Call(Name.Text, legacyStream(), Real));
  }
};

template <SymbolName Getter>
bool readAttribute(void *Object, int Number, void *Out, size_t Size) {
  size_t Written = 0;
  return RealFunction<Status(void *, int, void *, size_t, size_t *)>{
             SlotOf<Getter>.get()}(Object, Number, Out, Size, &Written) ==
         Success;
}

/// Returns how much of its workspace a product may use. The library knows that
/// if the program has chosen the algorithm.
size_t workspaceUsed(void *Handle, void *How, void *A, void *B, void *C,
                     void *D, void *Algorithm, size_t Offered) {
  // This has the layout of cublasLtMatmulHeuristicResult_t.
  struct {
    uint64_t Algorithm[8];
    size_t WorkspaceSize;
    uint32_t Others[6];
  } Result{};
  auto Check = REAL_SYMBOL(
      cublasLtMatmulAlgoCheck,
      Status(void *, void *, void *, void *, void *, void *, void *, void *));
  return Offered && Algorithm &&
                 Check(Handle, How, A, B, C, D, Algorithm, &Result) == Success
             ? std::min(Result.WorkspaceSize, Offered)
             : Offered;
}

Status matmul(void *Handle, void *How, const void *Alpha, void *A, void *OfA,
              void *B, void *OfB, const void *Beta, void *C, void *OfC, void *D,
              void *OfD, void *Algorithm, const char *Lent, size_t LentSize,
              VendorStream In) {
  auto Real = [&] {
    return REAL_SYMBOL(cublasLtMatmul, decltype(matmul))(
        Handle, How, Alpha, A, OfA, B, OfB, Beta, C, OfC, D, OfD, Algorithm,
        Lent, LentSize, In);
  };
  return Summary::around(Real, [&] {
    auto Layout = [](void *Object) {
      return blas::Descriptor{
          Object, blas::LayoutAttributes,
          readAttribute<"cublasLtMatrixLayoutGetAttribute">};
    };
    blas::Matmul Found = blas::describeMatmul(
        {How, blas::MatmulAttributes,
         readAttribute<"cublasLtMatmulDescGetAttribute">},
        Layout(OfA), Layout(OfB), Layout(OfC ? OfC : OfD), Layout(OfD));
    const Summary S("cublasLtMatmul", In);
    if (!Found.Unknown.empty() || !Found.BatchesAgree)
      return S.giveUp();
    Found.What.setAddresses(Alpha, A, B, Beta, C, D);
    follow(S, Found.What, Found.ScalesAreOnDevice,
           {Lent, workspaceUsed(Handle, How, OfA, OfB, OfC, OfD, Algorithm,
                                LentSize)});
  });
}

Status setWorkspace(void *Handle, const char *Start, size_t Size) {
  Status Error = REAL_SYMBOL(cublasSetWorkspace_v2,
                             decltype(setWorkspace))(Handle, Start, Size);
  if (Error == Success)
    Workspaces::get().set(Handle, Start, Size);
  return Error;
}

/// cublasSetStream also makes the handle use the library's own workspace again.
Status setStream(void *Handle, VendorStream In) {
  Workspaces::get().forget(Handle);
  return REAL_SYMBOL(cublasSetStream_v2, decltype(setStream))(Handle, In);
}

Status destroyHandle(void *Handle) {
  Workspaces::get().forget(Handle);
  return REAL_SYMBOL(cublasDestroy_v2, decltype(destroyHandle))(Handle);
}

} // namespace

GPUTAINT_EXPORT_AS("cublasLtMatmul", &matmul)
GPUTAINT_EXPORT_AS("cublasSetWorkspace_v2", &setWorkspace)
GPUTAINT_EXPORT_AS("cublasSetStream_v2", &setStream)
GPUTAINT_EXPORT_AS("cublasDestroy_v2", &destroyHandle)

#define CUBLAS_CALL(Name, ...)                                                 \
  GPUTAINT_EXPORT_AS(Name, &Summarized<Name, __VA_ARGS__>::call)
#include "common/CublasCalls.def"

} // namespace gputaint::api
