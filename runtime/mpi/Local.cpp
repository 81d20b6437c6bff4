//===- Local.cpp - Calls that move data within one rank -------------------===//

#include "runtime/mpi/Buffer.h"

#include <array>

namespace gputaint::mpi {

namespace {

/// Calls \p Real with the buffers that MPI is to use. It must copy \p Read to
/// \p Written, or with \p Options.Adds combine the two.
int move(const char *Function, const void *From, const Ranges &Read, void *To,
         const Ranges &Written, abi::RankImportOptions Options,
         const auto &Real) {
  HostCopy Input(Read), Output(Written);
  Input.load(Read);
  if (Options.Adds)
    Output.load(Written);
  int Error = Real(Input.translate(From), Output.translate(To));
  if (Error != MPI_SUCCESS)
    return Error;
  Output.store(Written);
  Note Taint = exportTaint(Read, Function);
  // An element that was partly secret before becomes wholly so.
  std::array Both{Taint,
                  Options.Adds ? exportTaint(Written, Function) : Note()};
  importTaint(Written, Both, Function, Options);
  return Error;
}

/// The packed bytes that a call touches. There are none if it is going to fail
/// because they do not fit in the \p Capacity.
Ranges packedPart(const void *Start, int64_t Capacity, const auto *Position,
                  uint64_t Size) {
  if (!Position || *Position < 0 || Size == 0 ||
      *Position + int64_t(Size) > Capacity)
    return {};
  return {{addressOf(Start) + *Position, Size}};
}

/// Between machines of one kind, packed data is just the bytes in their order.
void checkPackedSize(int64_t Advance, const Ranges &Data) {
  if (uint64_t(Advance) != sizeOf(Data))
    reportUntracked("taint does not follow this MPI's format of packed data",
                    abi::RankConcern::IfSecretNow);
}

int pack(const auto &C, const void *From, auto Count, MPI_Datatype Type,
         void *To, auto Capacity, auto *Position, MPI_Comm Handle) {
  Ranges Data = Layout(Type).at(addressOf(From), Count);
  return move(C.Name, From, Data, To,
              packedPart(To, Capacity, Position, sizeOf(Data)), {},
              [&](void *In, void *Out) {
                int64_t Before = Position ? *Position : 0;
                int Error = C(In, Count, Type, Out, Capacity, Position, Handle);
                if (Error == MPI_SUCCESS && Position)
                  checkPackedSize(*Position - Before, Data);
                return Error;
              });
}

int unpack(const auto &C, const void *From, auto Capacity, auto *Position,
           void *To, auto Count, MPI_Datatype Type, MPI_Comm Handle) {
  Ranges Data = Layout(Type).at(addressOf(To), Count),
         Packed = packedPart(From, Capacity, Position, sizeOf(Data));
  return move(C.Name, From, Packed, To, prefixOf(Data, sizeOf(Packed)), {},
              [&](void *In, void *Out) {
                int64_t Before = Position ? *Position : 0;
                int Error = C(In, Capacity, Position, Out, Count, Type, Handle);
                if (Error == MPI_SUCCESS && Position)
                  checkPackedSize(*Position - Before, Packed);
                return Error;
              });
}

int reduceLocally(const auto &C, const void *From, void *To, auto Count,
                  MPI_Datatype Type, MPI_Op Op) {
  Layout Of(Type);
  return move(C.Name, From, Of.at(addressOf(From), Count), To,
              Of.at(addressOf(To), Count),
              {.Adds = true, .ElementSize = Of.size()},
              [&](void *In, void *Out) { return C(In, Out, Count, Type, Op); });
}

} // namespace

} // namespace gputaint::mpi

MPI_COUNTED_CALL(MPI_Pack, pack)
MPI_COUNTED_CALL(MPI_Unpack, unpack)
MPI_COUNTED_CALL(MPI_Reduce_local, reduceLocally)
