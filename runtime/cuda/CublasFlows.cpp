//===- CublasFlows.cpp - How taint passes through linear algebra ----------===//

#include "runtime/cuda/CublasFlows.h"

#include <algorithm>
#include <array>
#include <cassert>

namespace gputaint::api {

using blas::Matrix;

namespace {

/// Emits the flows into one batch of result matrices. Each matrix of the batch,
/// called a member, is one layer of the views.
class ResultFlows {
public:
  ResultFlows(const Summary &S, const Matrix &Result, blas::Batch Members)
      : S(S), Result(Result), Layers(Members.Count),
        IsListed(Members.IsListed) {}

  void clean() const { S.clean(linesOf(Result), IsListed); }

  /// Gives each row of the result the taint of the same row of \p From.
  void addRows(const Matrix &From) const {
    S.add(rowsOf(Result), rowsOf(From), {IsListed, IsListed});
  }

  void addColumns(const Matrix &From) const {
    ResultFlows(S, Result.transposed(), {int64_t(Layers), IsListed})
        .addRows(From.transposed());
  }

  /// Gives each member of the result all the taint of the same member of
  /// \p From.
  void addMembers(const Matrix &From) const {
    gputaint_view To = linesOf(Result), Source = linesOf(From);
    S.add(To,
          {Source.start, To.lines, 0, Source.width, Source.lines, Source.pitch,
           Layers, Source.layer_pitch},
          {IsListed, IsListed});
  }

  /// Gives each member of the result the taint of \p Size bytes. The bytes for
  /// the first member are at \p From, and those for each next one \p Step
  /// further on.
  void addBytes(const void *From, size_t Size, size_t Step = 0) const {
    gputaint_view To = linesOf(Result);
    S.add(To, {From, To.lines, 0, Size, 1, 0, Layers, Step}, {IsListed, false});
  }

  /// In a listed batch, gives each member the taint of its pointer in \p Of,
  /// since what is read or written through a secret pointer is secret.
  void addPointers(const Matrix &Of) const {
    if (IsListed && Of.Start)
      addBytes(Of.Start, sizeof(void *), sizeof(void *));
  }

  /// Gives each element the taint of the same element of \p From. A flow
  /// matches only two axes, lines and layers, so this loops over the shortest
  /// of the three.
  void addElements(const Matrix &From) const {
    assert(!IsListed && "no call has this form");
    struct Axis {
      size_t Count, ToStep, FromStep;
    };
    std::array<Axis, 3> Axes{
        {{size_t(Result.Rows), size_t(Result.rowStep()),
          size_t(From.rowStep())},
         {size_t(Result.Columns), size_t(Result.columnStep()),
          size_t(From.columnStep())},
         {Layers, layerPitchOf(Result), layerPitchOf(From)}}};
    std::ranges::sort(Axes, {}, &Axis::Count);
    for (size_t Index = 0; Index < Axes[0].Count; ++Index) {
      auto ViewOf = [&](const Matrix &M, size_t Axis::*Step) -> gputaint_view {
        return {static_cast<const char *>(M.Start) + (Index * (Axes[0].*Step)),
                Axes[2].Count,
                Axes[2].*Step,
                size_t(M.elementBytes()),
                1,
                0,
                Axes[1].Count,
                Axes[1].*Step};
      };
      S.add(ViewOf(Result, &Axis::ToStep), ViewOf(From, &Axis::FromStep));
    }
  }

  /// Gives all of the workspace the taint of the whole result. That taint is
  /// gathered in the first byte, and spread from there in lines that are short
  /// enough to keep many threads busy.
  void spreadTo(Workspace Lent) const {
    if (!Lent.Start || Lent.Size == 0)
      return;
    gputaint_view All = linesOf(Result);
    S.add({Lent.Start, All.lines, 0, 1, 1, 0, Layers, 0}, All,
          {false, IsListed});
    constexpr size_t LineBytes = 16 << 10;
    size_t Lines = (Lent.Size - 1) / LineBytes, Whole = Lines * LineBytes;
    S.add({Lent.Start + 1, Lines, LineBytes, LineBytes, 1, 0, 1, 0},
          {Lent.Start, Lines, 0, 1, 1, 0, 1, 0});
    S.add({Lent.Start + 1 + Whole, 1, 0, Lent.Size - 1 - Whole, 1, 0, 1, 0},
          {Lent.Start, 1, 0, 1, 1, 0, 1, 0});
  }

private:
  size_t layerPitchOf(const Matrix &M) const {
    return IsListed ? sizeof(void *) : M.BatchPitch * M.elementBytes();
  }

  gputaint_view rowsOf(const Matrix &M) const {
    size_t Element = M.elementBytes(), Columns = M.Columns;
    return {M.Start,
            size_t(M.Rows),
            size_t(M.rowStep()),
            M.IsRowMajor || Columns == 0 ? Columns * Element : Element,
            M.IsRowMajor ? 1 : Columns,
            size_t(M.columnStep()),
            Layers,
            layerPitchOf(M)};
  }

  gputaint_view linesOf(const Matrix &M) const {
    return rowsOf(M.IsRowMajor ? M : M.transposed());
  }

  const Summary &S;
  Matrix Result;
  size_t Layers;
  bool IsListed;
};

bool isEmpty(const Matrix &M, blas::Batch Members) {
  return M.Rows == 0 || M.Columns == 0 || Members.Count == 0;
}

bool isZero(const void *Number, size_t Size) {
  const char *Bytes = static_cast<const char *>(Number);
  return std::all_of(Bytes, Bytes + Size, [](char Byte) { return Byte == 0; });
}

} // namespace

void follow(const Summary &S, const blas::Product &P, bool ScalesAreOnDevice,
            Workspace Lent) {
  if (isEmpty(P.D, P.Members))
    return;
  size_t ScaleBytes = blas::sizeOfType(P.ScaleType);
  for (const Matrix *Each : {&P.A, &P.B, &P.C, &P.D, &P.Bias, &P.Auxiliary})
    if (Each->elementBytes() == 0 || ScaleBytes == 0)
      return S.giveUp();

  // A beta on the device cannot be read without waiting, so it is assumed not
  // to be 0.
  bool AddsC = ScalesAreOnDevice || !isZero(P.Beta, ScaleBytes),
       IsInPlace = P.C.Start == P.D.Start;
  ResultFlows Into(S, P.D, P.Members);
  if (!AddsC || !IsInPlace)
    Into.clean();
  // An operand that is scaled by 0 may be null.
  if (AddsC && !IsInPlace && P.C.Start)
    Into.addElements(P.C);
  if (P.A.Start && P.B.Start) {
    Into.addRows(P.A);
    Into.addColumns(P.B);
  }
  if (P.Bias.Columns)
    Into.addRows(P.Bias);
  Into.addBytes(P.Alpha, ScaleBytes);
  Into.addBytes(P.Beta, ScaleBytes);
  for (const Matrix *Each : {&P.A, &P.B, &P.D})
    Into.addPointers(*Each);
  Into.spreadTo(Lent);

  if (P.Auxiliary.Columns) {
    ResultFlows Second(S, P.Auxiliary, P.Members);
    Second.clean();
    Second.addElements(P.D);
  }
}

void follow(const Summary &S, const blas::Solve &Call, Workspace Lent) {
  if (isEmpty(Call.B, Call.Members))
    return;
  ResultFlows Into(S, Call.B, Call.Members);
  Into.addColumns(Call.B);
  if (Call.A.Start)
    Into.addMembers(Call.A);
  Into.addBytes(Call.Alpha, Call.B.elementBytes());
  Into.addPointers(Call.A);
  Into.addPointers(Call.B);
  Into.spreadTo(Lent);
}

} // namespace gputaint::api
