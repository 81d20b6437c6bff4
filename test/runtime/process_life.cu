// However a process starts and ends, it reports its findings and erases its secrets, and does so
// only after the program's own last use of the GPU.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O1 %s -o %t && %t both
// RUN: %emulate -O1 %s -o %t --gputaint-mode=erase && %t erase
// RUN: %if slow %{ %emulate -O1 %s -o %t --gputaint-mode=off && %t off %}
#include "scenarios.h"

#include <thread>

__global__ void copy(const unsigned *in, unsigned *out) { *out = *in; }
__global__ void spin(const volatile unsigned *flag) {
  while (!*flag) {
  }
}

/// Starts a kernel that copies a secret word into pinned memory. Nothing waits for it.
static void startLeak() {
  unsigned *key = newKey(), *reply;
  MUST(allocatePinned(&reply, 4));
  copy<<<1, 1>>>(key, reply);
}

/// The process that called startLeak() reports that leak once, and erases both words.
static Expect reportsAndErases(const char *options = "GPUTAINT_OPTIONS=verbosity=1") {
  return Expect()
      .with(options)
      .saysOnce("gputaint: leak-to-mapped", "both")
      .saysOnce("summary: .* 8 bytes of global memory erased", "erase both");
}

constexpr const char *kWithReport = "GPUTAINT_OPTIONS=verbosity=1:report=report.json";

// Exit handlers. These are registered after the vendor's library has started, so they may use it.

static unsigned *result;

static void saveResult() { std::printf("saved %x\n", fetch(result)); }

static Expect savesResult() {
  return Expect()
      .with("GPUTAINT_OPTIONS=verbosity=1")
      .exits(66, "both")
      .says("saved d7d7d7d7")
      .says("gputaint: leak-to-host", "both")
      .says(" 4 bytes of global memory erased", "erase both");
}

SCENARIO(erasure_follows_static_destructors, savesResult()) {
  struct Checkpoint {
    ~Checkpoint() { saveResult(); }
  };
  MUST(GPU(SetDevice)(0));
  static const Checkpoint checkpoint;
  result = newKey();
}

SCENARIO(erasure_follows_exit_handlers, savesResult()) {
  MUST(GPU(SetDevice)(0));
  std::atexit(saveResult);
  result = newKey();
}

SCENARIO(exit_from_another_thread, reportsAndErases().exits(66, "both")) {
  startLeak();
  std::thread([] { std::exit(0); }).join();
}

// Forks. The parent has not used the GPU, so the child may.

template <typename Fn> static pid_t runWorker(Fn end) {
  const pid_t worker = fork();
  if (worker == 0) {
    startLeak();
    end();
  }
  REQUIRE(statusOf(worker) == (modeIsIn("both") ? 66 : 0));
  return worker;
}

SCENARIO(worker_reports_to_its_own_file,
         reportsAndErases(kWithReport)
             .saysOnce("^report\\.[0-9]+\\.json: .*leak-to-mapped", "both")
             .neverSays("^report\\.json: .*leak-to-mapped")) {
  const std::string name = "report." + std::to_string(runWorker([] { std::exit(0); })) + ".json";
  REQUIRE(modeIsIn("off") || access(name.c_str(), R_OK) == 0);
}

// Python's multiprocessing ends its workers like this.
SCENARIO(worker_skips_exit_handlers,
         reportsAndErases("GPUTAINT_OPTIONS=verbosity=1:report=r%p.json")
             .saysOnce("^r[0-9]+\\.json: .*leak-to-mapped", "both")) {
  runWorker([] { _exit(0); });
}

SCENARIO(daemon_outlives_its_parents, reportsAndErases()) {
  for (int generation = 0; generation < 2; ++generation)
    if (fork() != 0)
      std::exit(0);
  startLeak();
}

SCENARIO(idle_children_leave_their_parent_alone,
         reportsAndErases(kWithReport).exits(66, "both").neverSays("^report\\.[0-9]")) {
  startLeak();
  MUST(GPU(DeviceSynchronize)());
  pid_t child = fork();
  if (child == 0)
    _exit(0);
  REQUIRE(statusOf(child) == 0);
  if (child = fork(); child == 0)
    for (raise(SIGTERM);;)
      pause();
  REQUIRE(statusOf(child) == -SIGTERM);
}

// Polling. SIGKILL allows no work at exit, so the finding must have been printed before it.

static Expect reportsBeforeItIsKilled() {
  return Expect("both").diesOf(SIGKILL).says("gputaint: leak-to-mapped");
}

template <typename Fn> static void pollAndDie(Fn query) {
  GPU(Event_t) event;
  MUST(GPU(EventCreate)(&event));
  startLeak();
  MUST(GPU(EventRecord)(event, nullptr));
  for (int tick = 0; tick < 10000 && query(event) == GPU(ErrorNotReady); ++tick)
    usleep(1000);
  raise(SIGKILL);
}

SCENARIO(stream_query_collects_findings, reportsBeforeItIsKilled()) {
  pollAndDie([](GPU(Event_t)) { return GPU(StreamQuery)(nullptr); });
}
SCENARIO(event_query_collects_findings, reportsBeforeItIsKilled()) { pollAndDie(GPU(EventQuery)); }
SCENARIO(event_wait_collects_findings, reportsBeforeItIsKilled()) {
  pollAndDie(GPU(EventSynchronize));
}

// Signals.

static Expect reportsAndDiesOf(int signal) {
  return reportsAndErases(kWithReport)
      .diesOf(signal)
      .says("^report\\.json: .*leak-to-mapped", "both");
}

static void receive(int signal) {
  startLeak();
  for (kill(getpid(), signal);;)
    pause();
}

SCENARIO(terminated, reportsAndDiesOf(SIGTERM)) { receive(SIGTERM); }
SCENARIO(interrupted, reportsAndDiesOf(SIGINT)) { receive(SIGINT); }
SCENARIO(aborted, reportsAndDiesOf(SIGABRT)) {
  startLeak();
  std::abort();
}

SCENARIO(own_handlers_are_kept, reportsAndErases().exits(66, "both").says("carried on")) {
  static volatile std::sig_atomic_t handled;
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, [](int) { handled = 1; });
  startLeak();
  raise(SIGINT);
  raise(SIGTERM);
  REQUIRE(handled);
  std::puts("carried on");
}

/// Sends SIGTERM to this thread while it spends nearly all its time inside the runtime.
static void terminateInsideTheRuntime() {
  static char request[16 << 20];
  static std::atomic<int> rounds;
  startLeak();
  std::thread([target = pthread_self()] {
    while (rounds < 2)
      usleep(1000);
    // NOLINTNEXTLINE(bugprone-bad-signal-to-kill-thread): the whole process is meant to end.
    pthread_kill(target, SIGTERM);
  }).detach();
  for (; rounds < 100000; ++rounds)
    if (gputaint_erase(request, sizeof request) == GPUTAINT_INACTIVE)
      usleep(100);
}

SCENARIO(terminated_inside_the_runtime, reportsAndDiesOf(SIGTERM)) { terminateInsideTheRuntime(); }

SCENARIO(handler_exits_inside_the_runtime, reportsAndErases().exits(66, "both")) {
  // NOLINTNEXTLINE(bugprone-signal-handler): it is not safe, but many programs do it.
  std::signal(SIGTERM, [](int) { std::exit(0); });
  terminateInsideTheRuntime();
}

SCENARIO(exit_gives_up_on_an_endless_kernel, Expect("erase both")
                                                 .with("GPUTAINT_OPTIONS=exit_wait=1")
                                                 .onlyEmulated()
                                                 .exits(66)
                                                 .says("gputaint: erase-failed")) {
  newKey();
  spin<<<1, 1>>>(filled(0));
}

int main(int argc, char **argv) { return runScenarios(argc, argv); }
