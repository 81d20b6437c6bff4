// Runs the host programs that host_programs.py makes. They come on standard input, one command to a
// line, and `end` closes each. For each command it prints the status, and any bytes in hexadecimal.
//
// A command is its name, its thread, how many commands each thread must have finished before it,
// and its arguments. With the argument `exit` or `_exit`, a forked worker runs the programs and
// ends by that call.
//
// TARGETS: cuda gfx942
// DEFINE: %{check} = %python %S/host_programs.py --target %architecture --keep %t --jobs 1
// RUN: rm -rf %t
// RUN: %{check} --count 60 --batch 20 %if hip && !slow %{ --modes both %} | FileCheck %s
// RUN: %if cuda || slow %{ %{check} --labels --count 60 --batch 20 --modes both | FileCheck %s %}
// RUN: %if slow %{ %{check} --labels --first 60 --count 60 --modes track | FileCheck %s %}
// CHECK: programs: 60 good, 0 bad
//
// The check notices a runtime that loses taint, misses a leak, or invents taint.
// DEFINE: %{fails} = %exits 1 %{check} --count 6 --modes both
// RUN: %if cuda %{ %{fails} --option on_leak=block | grep 'taint.*reads 00' %}
// RUN: echo 'leak:*' > %t/all
// RUN: %if cuda %{ %{fails} --option suppressions=%t/all | grep 'leak-to-.* has 0 bytes' %}
// RUN: %if cuda %{ env GPUTAINT_SOURCES=all %{fails} | grep 'taint.*reads 01' %}
#include "runtime/mappings.h"

#include <condition_variable>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using Byte = unsigned char;

__global__ void move_bytes(Byte *to, const Byte *from, int size) {
  for (int i = threadIdx.x; i < size; i += blockDim.x)
    to[i] = from[i];
}
__global__ void mix_bytes(Byte *to, const Byte *from, int size) {
  for (int i = threadIdx.x; i < size; i += blockDim.x)
    to[i] ^= from[i];
}
__global__ void set_bytes(Byte *to, int value, int size) {
  for (int i = threadIdx.x; i < size; i += blockDim.x)
    to[i] = value;
}

// host_model.py has the same numbers.
constexpr int kThreads = 3, kSlots = 1024, kLargestBuffer = 8192, kMostArguments = 8;
enum MemoryKind : Byte { kDevice, kPooled, kPinned, kHeap, kPages, kMapped };
enum StreamKind : Byte { kBlocking, kNonBlocking, kUrgent, kLegacy, kPerThread };
/// In place of a stream, this asks for the call that takes none.
constexpr int kSynchronous = -1;
/// The names of the secrets. The size of a range, modulo 3, picks one.
constexpr const char *kNames[] = {"first", "second", "third"};

struct Command;
using Handler = int (*)(Command &);

struct Command {
  Handler handler;
  int thread, after[kThreads], arguments[kMostArguments];
  int status;
  std::vector<Byte> result;

  int operator[](int index) const { return arguments[index]; }
};

struct Buffer {
  Byte *start;
  size_t size;
  int kind;
  Physical physical;
};

static Buffer buffers[kSlots];
static GPU(Stream_t) streams[kSlots];
static GPU(Event_t) events[kSlots];
static GPU(GraphExec_t) graphs[kSlots];

/// Returns the address that two arguments name: a buffer, and an offset in it.
static Byte *place(const Command &c, int first) { return buffers[c[first]].start + c[first + 1]; }

static int allocate(Command &c) {
  Buffer &b = buffers[c[0]] = {nullptr, size_t(c[2]), c[1], {}};
  switch (b.kind) {
  case kDevice:
    return GPU(Malloc)(&b.start, b.size);
  case kPooled:
    return GPU(MallocAsync)(&b.start, b.size, streams[c[3]]);
  case kPinned:
    return allocatePinned(&b.start, b.size);
  case kHeap:
    b.start = static_cast<Byte *>(std::malloc(b.size));
    return !b.start;
  case kPages:
    b.start = static_cast<Byte *>(
        mmap(nullptr, b.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    return b.start == MAP_FAILED;
  default:
    b.physical = createPhysical();
    b.start = reinterpret_cast<Byte *>(mapView(b.physical));
    return 0;
  }
}

/// Frees a buffer. The second argument is a stream, or for mapped memory says whether the handle is
/// released before the view is unmapped.
static int release(Command &c) {
  const Buffer &b = buffers[c[0]];
  switch (b.kind) {
  case kDevice:
    return GPU(Free)(b.start);
  case kPooled:
    return c[1] == kSynchronous ? GPU(Free)(b.start) : GPU(FreeAsync)(b.start, streams[c[1]]);
  case kPinned:
    return freePinned(b.start);
  case kHeap:
    std::free(b.start);
    return 0;
  case kPages:
    return munmap(b.start, b.size);
  default:
    const int status = c[1] ? VIRTUAL(Release)(b.physical) : 0;
    unmapView(b.start);
    return c[1] ? status : VIRTUAL(Release)(b.physical);
  }
}

static int resize(Command &c) {
  Buffer &b = buffers[c[0]];
  void *moved = std::realloc(b.start, c[1]);
  b.start = static_cast<Byte *>(moved);
  b.size = c[1];
  return !moved;
}

static int remap(Command &c) {
  Buffer &b = buffers[c[0]];
  unmapView(b.start);
  b.start = reinterpret_cast<Byte *>(mapView(b.physical));
  return 0;
}

static int writePattern(Command &c) {
  for (int i = 0; i < c[2]; ++i)
    place(c, 0)[i] = c[3] + 37 * i;
  return 0;
}

static int copy(Command &c) {
  const int width = c[4], rows = c[5], pitch = c[6], stream = c[7];
  const auto kind = GPU(MemcpyDefault);
  Byte *to = place(c, 0), *from = place(c, 2);
  if (stream == kSynchronous)
    return rows == 1 ? GPU(Memcpy)(to, from, width, kind)
                     : GPU(Memcpy2D)(to, pitch, from, pitch, width, rows, kind);
  return rows == 1 ? GPU(MemcpyAsync)(to, from, width, kind, streams[stream])
                   : GPU(Memcpy2DAsync)(to, pitch, from, pitch, width, rows, kind, streams[stream]);
}

static int fill(Command &c) {
  return c[4] == kSynchronous ? GPU(Memset)(place(c, 0), c[3], c[2])
                              : GPU(MemsetAsync)(place(c, 0), c[3], c[2], streams[c[4]]);
}

template <typename From>
static int launch(void (*kernel)(Byte *, From, int), Byte *to, From from, int size, int stream,
                  int threads = 32) {
  void *arguments[] = {static_cast<void *>(&to), static_cast<void *>(&from), &size};
  return GPU(LaunchKernel)(reinterpret_cast<void *>(kernel), 1, threads, arguments, 0,
                           stream == kSynchronous ? nullptr : streams[stream]);
}

/// Gives a buffer's bytes. Those on the device come through memory that is allowed to hold secrets.
static int readData(Command &c) {
  static Byte staging[kThreads][kLargestBuffer];
  const Buffer &b = buffers[c[0]];
  if (c[1] == kSynchronous)
    return c.result.assign(b.start, b.start + b.size), 0;
  Byte *own = staging[c.thread];
  gputaint_allow(own, b.size);
  MUST(GPU(MemcpyAsync)(own, b.start, b.size, GPU(MemcpyDeviceToHost), streams[c[1]]));
  const int status = GPU(StreamSynchronize)(streams[c[1]]);
  c.result.assign(own, own + b.size);
  gputaint_declassify(own, b.size);
  return status;
}

static int readTaint(Command &c) {
  const Buffer &b = buffers[c[0]];
  c.result.resize(b.size);
  return gputaint_query(b.start, b.size, c.result.data());
}

static int createStream(Command &c) {
  GPU(Stream_t) &stream = streams[c[0]];
  if (c[1] == kLegacy || c[1] == kPerThread)
    return stream = c[1] == kLegacy ? nullptr : GPU(StreamPerThread), 0;
  if (c[1] == kUrgent)
    return GPU(StreamCreateWithPriority)(&stream, GPU(StreamNonBlocking), -1);
  return GPU(StreamCreateWithFlags)(&stream, c[1] == kBlocking ? 0 : GPU(StreamNonBlocking));
}

/// Polls a stream or an event until it is ready. The number of polls varies, so this clears the
/// last error that they leave.
template <typename Handle> static int poll(GPU(Error_t) (*query)(Handle), Handle handle) {
  int status = 0;
  while ((status = query(handle)) == GPU(ErrorNotReady))
    usleep(200);
  (void)GPU(GetLastError)();
  return status;
}

static int endCapture(Command &c) {
  GPU(Graph_t) graph;
  if (int status = GPU(StreamEndCapture)(streams[c[0]], &graph))
    return status;
  MUST(GPU(GraphInstantiateWithFlags)(&graphs[c[1]], graph, 0));
  return GPU(GraphDestroy)(graph);
}

static int forkIdleChild(Command &c) {
  const pid_t child = fork();
  if (child == 0)
    c[0] ? std::exit(0) : _exit(0);
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

/// Makes a call that the vendor refuses. It must not change any data or taint.
static int misuse(Command &c) {
  Byte *to = buffers[c[1]].start, *from = buffers[c[2]].start;
  switch (c[0]) {
  case 0:
    return GPU(Malloc)(&to, size_t(1) << 46);
  case 1:
    return GPU(Free)(to + 1);
  case 2:
    return GPU(Memcpy2D)(to, 1, from, 1, 2, 1, GPU(MemcpyDefault));
  default:
    return launch<const Byte *>(move_bytes, to, from, 2, kSynchronous, 4096);
  }
}

#define DOES(...) []([[maybe_unused]] Command &c) -> int { return __VA_ARGS__; }

static const std::map<std::string, Handler> kHandlers = {
    {"allocate", allocate},
    {"release", release},
    {"resize", resize},
    {"remap", remap},
    {"register", DOES(GPU(HostRegister)(buffers[c[0]].start, buffers[c[0]].size, 0))},
    {"unregister", DOES(GPU(HostUnregister)(buffers[c[0]].start))},
    {"write", writePattern},
    {"copy", copy},
    {"fill", fill},
    {"move", DOES(launch<const Byte *>(move_bytes, place(c, 0), place(c, 2), c[4], c[5]))},
    {"mix", DOES(launch<const Byte *>(mix_bytes, place(c, 0), place(c, 2), c[4], c[5]))},
    {"set", DOES(launch(set_bytes, place(c, 0), c[3], c[2], c[4]))},
    {"mark", DOES(gputaint_mark(place(c, 0), c[2], kNames[c[2] % 3]))},
    {"declassify", DOES(gputaint_declassify(place(c, 0), c[2]))},
    {"erase", DOES(gputaint_erase(place(c, 0), c[2]))},
    {"allow", DOES(gputaint_allow(place(c, 0), c[2]))},
    {"allow_only", DOES(gputaint_allow_only(place(c, 0), c[2], kNames[c[2] % 3]))},
    {"forbid", DOES(gputaint_forbid(place(c, 0), c[2]))},
    {"findings", DOES(gputaint_findings(), 0)},
    {"data", readData},
    {"taint", readTaint},
    {"stream", createStream},
    {"destroy_stream", DOES(GPU(StreamDestroy)(streams[c[0]]))},
    {"wait_stream", DOES(GPU(StreamSynchronize)(streams[c[0]]))},
    {"poll_stream", DOES(poll(GPU(StreamQuery), streams[c[0]]))},
    {"wait_device", DOES(GPU(DeviceSynchronize)())},
    {"event", DOES(GPU(EventCreate)(&events[c[0]]))},
    {"destroy_event", DOES(GPU(EventDestroy)(events[c[0]]))},
    {"record", DOES(GPU(EventRecord)(events[c[0]], streams[c[1]]))},
    {"follow", DOES(GPU(StreamWaitEvent)(streams[c[1]], events[c[0]], 0))},
    {"wait_event", DOES(GPU(EventSynchronize)(events[c[0]]))},
    {"poll_event", DOES(poll(GPU(EventQuery), events[c[0]]))},
    {"capture", DOES(GPU(StreamBeginCapture)(streams[c[0]], GPU(StreamCaptureMode)(c[1])))},
    {"end_capture", endCapture},
    {"replay", DOES(GPU(GraphLaunch)(graphs[c[0]], streams[c[1]]))},
    {"destroy_graph", DOES(GPU(GraphExecDestroy)(graphs[c[0]]))},
    {"fork", forkIdleChild},
    {"misuse", misuse},
    {"last_error", DOES(GPU(GetLastError)())},
};

/// Reads the next program, or returns an empty one at the end of the input.
static std::vector<Command> readProgram() {
  std::vector<Command> program;
  char line[256];
  while (std::fgets(line, sizeof line, stdin) && std::strcmp(line, "end\n") != 0) {
    char *next = line + std::strcspn(line, " ");
    auto number = [&] { return int(std::strtol(next, &next, 10)); };
    Command &c = program.emplace_back();
    c.handler = kHandlers.at(std::string(line, next));
    c.thread = number();
    for (int &count : c.after)
      count = number();
    for (int &argument : c.arguments)
      argument = number();
  }
  return program;
}

/// Runs one program. Its threads run side by side, and wait only where a command says so.
static void runProgram(std::vector<Command> &program) {
  std::mutex mutex;
  std::condition_variable progress;
  int finished[kThreads] = {};
  auto work = [&](int own) {
    for (Command &c : program) {
      if (c.thread != own)
        continue;
      std::unique_lock lock(mutex);
      for (int other = 0; other < kThreads; ++other)
        progress.wait(lock, [&] { return finished[other] >= c.after[other]; });
      lock.unlock();
      c.status = c.handler(c);
      lock.lock();
      ++finished[own];
      progress.notify_all();
    }
  };
  std::thread threads[kThreads];
  for (int own = 0; own < kThreads; ++own)
    threads[own] = std::thread(work, own);
  for (std::thread &thread : threads)
    thread.join();
}

static void printResults(const std::vector<Command> &program) {
  std::string text;
  for (const Command &c : program) {
    text += std::to_string(c.status) + ' ';
    for (Byte each : c.result)
      text.append({"0123456789abcdef"[each / 16], "0123456789abcdef"[each % 16]});
    text += '\n';
  }
  std::printf("%send\n", text.c_str());
  std::fflush(stdout);
}

int main(int argc, char **argv) {
  if (argc > 1 && fork() != 0) {
    int status = 0;
    wait(&status);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  // With labels, this gives each name the bit that the model expects, and makes no secret yet.
  static char unused;
  for (const char *name : kNames)
    gputaint_allow_only(&unused, 1, name);
  // A child's exit would move the file position back, so all input is read before the first fork.
  std::vector<std::vector<Command>> programs;
  while (!programs.emplace_back(readProgram()).empty()) {
  }
  programs.pop_back();
  for (std::vector<Command> &program : programs) {
    runProgram(program);
    printResults(program);
  }
  if (argc > 1 && std::strcmp(argv[1], "_exit") == 0)
    _exit(0);
}
