// Point-to-point scenarios.
#pragma once

#include "mpi_scenario.h"

#include <algorithm>
#include <functional>
#include <thread>
#include <utility>

#define TO_NEXT(offset, size, tag) in + (offset), size, MPI_BYTE, next, tag, MPI_COMM_WORLD
#define FROM(source, offset, size, tag) out + (offset), size, MPI_BYTE, source, tag, MPI_COMM_WORLD
#define FROM_PREVIOUS(offset, size, tag) FROM(previous, offset, size, tag)

inline void sendModes() {
  std::vector<char> attached(16 * (kSize + MPI_BSEND_OVERHEAD));
  MPI_Buffer_attach(attached.data(), int(attached.size()));
  scenario("send modes", [] {
    MPI_Request requests[24], *request = requests;
    for (int i = 0; i < 12; ++i)
      MPI_Irecv(FROM_PREVIOUS(20 * i, 20, i), request++);
    MPI_Barrier(MPI_COMM_WORLD);
    int i = 0;
    for (auto send : {MPI_Send, MPI_Bsend, MPI_Rsend, MPI_Ssend})
      send(TO_NEXT(19 * i, 17, i)), ++i;
    for (auto send : {MPI_Isend, MPI_Ibsend, MPI_Irsend, MPI_Issend})
      send(TO_NEXT(19 * i, 17, i), request++), ++i;
    for (auto send : {MPI_Send_init, MPI_Bsend_init, MPI_Rsend_init, MPI_Ssend_init})
      send(TO_NEXT(19 * i, 17, i), request++), ++i;
    MPI_Startall(4, request - 4);
    MPI_Waitall(20, requests, MPI_STATUSES_IGNORE);
    for (i = 16; i < 20; ++i)
      MPI_Request_free(&requests[i]);
  });
  void *detached;
  int size;
  MPI_Buffer_detach(static_cast<void *>(&detached), &size);
}

// Four receives accept the same messages, and the program completes them in any order.
inline void completions() {
  using Finish = std::function<void(MPI_Request *)>;
  auto repeat = [](auto step) {
    return [=](MPI_Request *all) {
      while (std::count(all, all + 4, MPI_REQUEST_NULL) != 4)
        step(all);
    };
  };
  static int flag, index, indices[4];
  const std::pair<const char *, Finish> forms[] = {
      {"wait",
       [](auto *all) {
         for (int i : {3, 1, 2, 0})
           MPI_Wait(all + i, MPI_STATUS_IGNORE);
       }},
      {"waitall",
       [](auto *all) {
         std::reverse(all, all + 4);
         MPI_Waitall(4, all, MPI_STATUSES_IGNORE);
       }},
      {"waitany", repeat([](auto *all) {
         std::reverse(all, all + 4);
         MPI_Waitany(4, all, &index, MPI_STATUS_IGNORE);
       })},
      {"waitsome",
       repeat([](auto *all) { MPI_Waitsome(4, all, &index, indices, MPI_STATUSES_IGNORE); })},
      {"test", repeat([](auto *all) {
         for (int i : {3, 2, 1, 0})
           MPI_Test(all + i, &flag, MPI_STATUS_IGNORE);
       })},
      {"testall", repeat([](auto *all) { MPI_Testall(4, all, &flag, MPI_STATUSES_IGNORE); })},
      {"testany", repeat([](auto *all) { MPI_Testany(4, all, &index, &flag, MPI_STATUS_IGNORE); })},
      {"testsome",
       repeat([](auto *all) { MPI_Testsome(4, all, &index, indices, MPI_STATUSES_IGNORE); })},
      {"get_status",
       [](auto *all) {
         for (int i : {3, 2, 1, 0})
           for (flag = 0; !flag;)
             MPI_Request_get_status(all[i], &flag, MPI_STATUS_IGNORE);
         uint32_t hash = output->check("get_status, before the wait");
         MPI_Waitall(4, all, MPI_STATUSES_IGNORE);
         REQUIRE(output->check("get_status") == hash);
       }},
      {"request_free", [](auto *all) {
         for (int i : {0, 1, 2})
           MPI_Request_free(all + i);
         MPI_Wait(all + 3, MPI_STATUS_IGNORE);
       }}};
  for (const auto &form : forms)
    scenario(form.first, [&] {
      MPI_Request requests[4];
      MPI_Irecv(FROM(MPI_ANY_SOURCE, 0, 60, 7), &requests[0]);
      MPI_Irecv(FROM_PREVIOUS(60, 60, 7), &requests[1]);
      MPI_Irecv(FROM(MPI_ANY_SOURCE, 120, 60, MPI_ANY_TAG), &requests[2]);
      MPI_Irecv(FROM_PREVIOUS(180, 60, 7), &requests[3]);
      for (int i = 0; i < 4; ++i)
        MPI_Send(TO_NEXT(60 * i, 50, 7));
      form.second(requests);
      MPI_Barrier(MPI_COMM_WORLD);
    });
}

inline void messages() {
  sendModes();
  completions();
  // Every rank sends first, which only works while sends of short messages do not wait.
  scenario("any source", [] {
    for (int peer = 0; peer < kRanks; ++peer)
      MPI_Send(in + 50 * peer, 40 + rank, MPI_BYTE, peer, rank, MPI_COMM_WORLD);
    for (int i = 0; i < kRanks; ++i) {
      MPI_Status status;
      int count;
      MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
      MPI_Get_count(&status, MPI_BYTE, &count);
      int source = status.MPI_SOURCE;
      REQUIRE(count == 40 + source && status.MPI_TAG == source);
      MPI_Recv(FROM(MPI_ANY_SOURCE, 60 * source, 60, source), &status);
      REQUIRE(status.MPI_SOURCE == source);
    }
    MPI_Barrier(MPI_COMM_WORLD);
  });
  scenario("sendrecv", [] {
    MPI_Sendrecv(in, 100, MPI_BYTE, next, 1, FROM_PREVIOUS(9, 120, 1), MPI_STATUS_IGNORE);
    MPI_Sendrecv(in, 100, MPI_BYTE, MPI_PROC_NULL, 1, FROM(MPI_PROC_NULL, 0, 200, 1),
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv(in, 0, MPI_BYTE, next, 1, FROM_PREVIOUS(0, 120, 1), MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(out + 130, 25, MPI_INT, next, 1, previous, 1, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
  });
  // A fill of device memory may return before it has run, and must not be overtaken.
  scenario("after a fill", [] {
    for (unsigned char *each : {in, out})
      if (isOnDevice)
        REQUIRE(GPU(Memset)(each, each == in ? 4 : 8, 50) == GPU(Success));
      else
        std::fill_n(each, 50, each == in ? 4 : 8), gputaint_declassify(each, 50);
    MPI_Sendrecv(in, 100, MPI_BYTE, next, 1, FROM_PREVIOUS(0, 100, 1), MPI_STATUS_IGNORE);
  });
  scenario("matched probes", [] {
    MPI_Request first, last;
    MPI_Message second, third;
    MPI_Irecv(FROM_PREVIOUS(0, 60, MPI_ANY_TAG), &first);
    for (int i = 0; i < 4; ++i)
      MPI_Send(TO_NEXT(60 * i, 50, 2));
    MPI_Mprobe(previous, 2, MPI_COMM_WORLD, &second, MPI_STATUS_IGNORE);
    for (int found = 0; !found;)
      MPI_Improbe(previous, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &third, MPI_STATUS_IGNORE);
    MPI_Recv(FROM_PREVIOUS(180, 60, 2), MPI_STATUS_IGNORE);
    MPI_Imrecv(out + 120, 60, MPI_BYTE, &third, &last);
    MPI_Wait(&last, MPI_STATUS_IGNORE);
    MPI_Mrecv(out + 60, 60, MPI_BYTE, &second, MPI_STATUS_IGNORE);
    MPI_Wait(&first, MPI_STATUS_IGNORE);
  });
  scenario("persistent", [] {
    MPI_Request both[2];
    MPI_Recv_init(FROM(MPI_ANY_SOURCE, 5, 200, 3), &both[0]);
    MPI_Send_init(TO_NEXT(0, 200, 3), &both[1]);
    for (int round = 0; round < 3; ++round) {
      input->fill(round + 10 * rank);
      MPI_Start(&both[0]);
      MPI_Start(&both[1]);
      MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
      output->check("a round of persistent");
    }
    // A wait for an inactive request changes nothing.
    output->fill(rank);
    MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
    MPI_Request_free(&both[0]);
    MPI_Request_free(&both[1]);
  });
  scenario("cancel", [] {
    MPI_Request cancelled;
    MPI_Status status;
    int wasCancelled;
    MPI_Irecv(FROM_PREVIOUS(0, 100, 4), &cancelled);
    MPI_Cancel(&cancelled);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Sendrecv(in, 100, MPI_BYTE, next, 4, FROM_PREVIOUS(100, 100, 4), MPI_STATUS_IGNORE);
    MPI_Wait(&cancelled, &status);
    MPI_Test_cancelled(&status, &wasCancelled);
    REQUIRE(wasCancelled);
  });
  scenario("errors", [] {
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    auto classOf = [](int error) { return MPI_Error_class(error, &error), error; };
    REQUIRE(classOf(MPI_Send(in, 4, MPI_BYTE, kRanks, 0, comm)) == MPI_ERR_RANK);
    REQUIRE(classOf(MPI_Send(in, -1, MPI_BYTE, next, 0, comm)) == MPI_ERR_COUNT);
    REQUIRE(classOf(MPI_Send(in, 4, MPI_DATATYPE_NULL, next, 0, comm)) == MPI_ERR_TYPE);
    MPI_Send(in, 100, MPI_BYTE, next, 0, comm);
    MPI_Send(in + 100, 100, MPI_BYTE, next, 0, comm);
    REQUIRE(classOf(MPI_Recv(out, 30, MPI_BYTE, previous, 0, comm, MPI_STATUS_IGNORE)) ==
            MPI_ERR_TRUNCATE);
    MPI_Recv(out + 100, 100, MPI_BYTE, previous, 0, comm, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
  });
  // Messages on different communicators, with one tag, are received in the other order.
  scenario("communicators", [] {
    MPI_Comm comms[5];
    MPI_Request request;
    MPI_Group everyone;
    MPI_Comm_group(MPI_COMM_WORLD, &everyone);
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[0]);
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
    MPI_Comm_idup(comms[0], &comms[2], &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &comms[3]);
    MPI_Comm_create_group(MPI_COMM_WORLD, everyone, 5, &comms[4]);
    int own[5];
    for (int i = 0; i < 5; ++i) {
      MPI_Comm_rank(comms[i], &own[i]);
      MPI_Send(in + 50 * i, 50, MPI_BYTE, own[i] ^ 1, 0, comms[i]);
    }
    for (int i = 4; i >= 0; --i) {
      MPI_Recv(out + 50 * i, 50, MPI_BYTE, own[i] ^ 1, 0, comms[i], MPI_STATUS_IGNORE);
      MPI_Comm_free(&comms[i]);
    }
    MPI_Group_free(&everyone);
  });
#if MPI_VERSION >= 4
  scenario("version 4", [] {
    MPI_Request requests[2];
    MPI_Isendrecv_c(in, 100, MPI_BYTE, next, 1, FROM_PREVIOUS(0, 100, 1), &requests[0]);
    MPI_Isendrecv_replace(out + 130, 25, MPI_INT, next, 1, previous, 1, MPI_COMM_WORLD,
                          &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  });
#endif

  // The data is too long to be sent eagerly, and its note has many pieces.
  constexpr int kLong = 40000;
  Memory large(kLong);
  large.fill(rank);
  MPI_Sendrecv_replace(large.data, kLong, MPI_BYTE, next, 0, previous, 0, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE);
  printHash("long", large.check("long"));

  // Which thread gets which message is left to chance, so the values are not compared.
  std::thread threads[4];
  for (int i = 0; i < 4; ++i)
    threads[i] = std::thread([i] {
      for (int round = 0; round < 6; ++round)
        MPI_Sendrecv(in + 60 * i + 10 * round, 10, MPI_BYTE, next, 6,
                     FROM(MPI_ANY_SOURCE, 60 * i + 10 * round, 10, 6), MPI_STATUS_IGNORE);
    });
  for (std::thread &each : threads)
    each.join();
  output->check("threads");
}

inline void datatypes() {
  std::vector<std::pair<std::string, MPI_Datatype>> types{{"short_int", MPI_SHORT_INT}};
  auto add = [&](const char *name) { return &types.emplace_back(name, MPI_DATATYPE_NULL).second; };
  const int lengths[] = {2, 0, 3}, offsets[] = {9, 4, 1};
  const MPI_Aint bytes[] = {40, 3, -6};
  const int sizes[] = {3, 7, 2}, part[] = {2, 3, 1}, starts[] = {1, 2, 1}, grid[] = {2, 2, 1};
  const int kinds[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_NONE};
  const int blocks[] = {MPI_DISTRIBUTE_DFLT_DARG, 2, MPI_DISTRIBUTE_DFLT_DARG};
  MPI_Type_vector(3, 2, 5, MPI_SHORT, add("vector"));
  MPI_Datatype vector = types.back().second, members[] = {vector, MPI_INT, MPI_CHAR};
  MPI_Type_contiguous(2, vector, add("contiguous"));
  MPI_Type_dup(vector, add("dup"));
  MPI_Type_create_resized(vector, -4, 60, add("resized"));
  MPI_Type_create_hvector(3, 2, -7, MPI_SHORT, add("hvector"));
  MPI_Type_indexed(3, lengths, offsets, MPI_INT, add("indexed"));
  MPI_Type_create_indexed_block(3, 2, offsets, MPI_SHORT, add("indexed_block"));
  MPI_Type_create_hindexed(3, lengths, bytes, MPI_SHORT, add("hindexed"));
  MPI_Type_create_hindexed_block(3, 2, bytes, MPI_SHORT, add("hindexed_block"));
  MPI_Type_create_struct(3, lengths, bytes, members, add("struct"));
  for (int order : {MPI_ORDER_C, MPI_ORDER_FORTRAN}) {
    MPI_Type_create_subarray(3, sizes, part, starts, order, MPI_SHORT, add("subarray"));
    MPI_Type_create_darray(kRanks, 1, 3, sizes, kinds, blocks, grid, order, MPI_SHORT,
                           add("darray"));
  }
#if MPI_VERSION >= 4
  const MPI_Count large[] = {3, 7, 2}, largePart[] = {2, 3, 1}, largeStarts[] = {1, 2, 1};
  MPI_Type_create_hvector_c(3, 2, 7, MPI_SHORT, add("hvector_c"));
  MPI_Type_create_subarray_c(3, large, largePart, largeStarts, MPI_ORDER_C, MPI_SHORT,
                             add("subarray_c"));
  MPI_Type_create_darray_c(kRanks, 1, 3, large, kinds, blocks, grid, MPI_ORDER_C, MPI_SHORT,
                           add("darray_c"));
#endif
  // Packed bytes are on the other side, so a wrong layout cannot cancel itself out.
  for (auto &[name, type] : types) {
    MPI_Type_commit(&type);
    scenario(name, [type = type] {
      int size, position = 3;
      MPI_Type_size(type, &size);
      MPI_Sendrecv(in + 20, 2, type, next, 0, out, kSize, MPI_PACKED, previous, 0, MPI_COMM_WORLD,
                   MPI_STATUS_IGNORE);
      output->check("a send of a derived type");
      MPI_Sendrecv(out, 2 * size, MPI_PACKED, next, 0, in + 24, 2, type, previous, 0,
                   MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      MPI_Pack(in + 16, 1, type, out, kSize, &position, MPI_COMM_WORLD);
      position = 5;
      MPI_Unpack(out, kSize, &position, in + 100, 1, type, MPI_COMM_WORLD);
    });
  }

  // One type has absolute addresses in two kinds of memory, and is freed while it is in use.
  bool wasOnDevice = std::exchange(isOnDevice, false);
  Memory onHost;
  isOnDevice = wasOnDevice;
  onHost.fill(rank);
  scenario("bottom", [&] {
    MPI_Aint addresses[2];
    MPI_Datatype both;
    MPI_Request request;
    MPI_Get_address(out + 7, &addresses[0]);
    MPI_Get_address(onHost.data, &addresses[1]);
    MPI_Type_create_hindexed_block(2, 50, addresses, MPI_BYTE, &both);
    MPI_Type_commit(&both);
    MPI_Irecv(MPI_BOTTOM, 1, both, previous, 0, MPI_COMM_WORLD, &request);
    MPI_Type_free(&both);
    MPI_Send(TO_NEXT(0, 80, 0));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    printHash("bottom on the host", onHost.check("bottom"));
  });
}
