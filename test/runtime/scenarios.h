// Harness for tests that judge a whole process: its exit status, what it prints, and the reports
// that it writes. It needs no other tool, so the same programs can be run on a real card.
//
//   PROGRAM MODE [NAME...]   runs the scenarios of the mode that PROGRAM was built in
//   PROGRAM MODE --list      names those that a real card can run
//
// Each scenario runs in a new process and an empty folder. The files that it leaves there are added
// to its output, each as one line that starts with the file's name. A finding or an error that the
// scenario does not expect makes it fail.
#pragma once

#include "check.h"

#include <atomic>
#include <csignal>
#include <cstring>
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <regex.h>
#include <string>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) MUST((condition) ? 0 : 1)

/// What a scenario needs and what must come of it. An argument `modes` lists the modes in which
/// something holds, and a pattern is an extended regular expression for one line.
struct Expect {
  static constexpr const char *kAll = "off erase track both";
  struct Line {
    const char *pattern, *modes;
    int least, most;
  };

  const char *modes, *statusModes = "";
  int status = 0, signal = 0;
  bool needsEmulator = false;
  std::vector<Line> lines;
  std::vector<const char *> settings;

  explicit Expect(const char *modes = kAll) : modes(modes) {}
  Expect &exits(int value, const char *in = kAll) {
    return status = value, statusModes = in, *this;
  }
  Expect &diesOf(int value) { return signal = value, *this; }
  Expect &says(const char *pattern, const char *in = kAll) { return add({pattern, in, 1, 1000}); }
  Expect &saysOnce(const char *pattern, const char *in = kAll) { return add({pattern, in, 1, 1}); }
  Expect &maySay(const char *pattern, const char *in = kAll) { return add({pattern, in, 0, 1000}); }
  Expect &neverSays(const char *pattern) { return add({pattern, kAll, 0, 0}); }
  /// Sets an environment variable, given as NAME=VALUE.
  Expect &with(const char *setting) { return settings.push_back(setting), *this; }
  Expect &onlyEmulated() { return needsEmulator = true, *this; }

private:
  Expect &add(Line line) { return lines.push_back(line), *this; }
};

struct Scenario {
  const char *name;
  void (*body)();
  Expect expect;
};

inline std::vector<Scenario> scenarios;
inline const char *mode = "";

inline bool modeIsIn(const char *modes) { return std::strstr(modes, mode) != nullptr; }

#define SCENARIO(name, ...)                                                                        \
  static void name();                                                                              \
  [[maybe_unused]] static const bool name##_is_listed =                                            \
      (scenarios.push_back({#name, name, __VA_ARGS__}), true);                                     \
  static void name()

/// Replaces this process by one that runs only the body of a scenario.
[[noreturn]] inline void becomeScenario(const char *name) {
  execl("/proc/self/exe", "scenario", mode, "--body", name, nullptr);
  _exit(127);
}

inline int statusOf(pid_t child) {
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

/// Keeps a stream busy until it is opened, as a persistent kernel does, or a collective that waits
/// for another rank. A call that waits for that stream would be a deadlock; here the scenario
/// fails.
class Gate {
public:
  explicit Gate(GPU(Stream_t) stream) {
    MUST(GPU(LaunchHostFunc)(stream, hold, nullptr));
    while (!isHolding)
      usleep(100);
  }
  static void open() {
    const bool nothingWaitedForTheGate = isHolding.exchange(false);
    REQUIRE(nothingWaitedForTheGate);
  }

private:
  static void hold(void * /*unused*/) {
    isHolding = true;
    for (int tick = 0; isHolding && tick < 10000; ++tick)
      usleep(1000);
    isHolding = false;
  }
  static inline std::atomic<bool> isHolding;
};

inline GPU(Stream_t) newStream(unsigned flags = GPU(StreamNonBlocking)) {
  GPU(Stream_t) stream;
  MUST(GPU(StreamCreateWithFlags)(&stream, flags));
  return stream;
}

template <typename Fn>
GPU(GraphExec_t)
captured(GPU(Stream_t) stream, Fn submit,
         GPU(StreamCaptureMode) how = GPU(StreamCaptureModeGlobal)) {
  GPU(Graph_t) graph;
  GPU(GraphExec_t) exec;
  MUST(GPU(StreamBeginCapture)(stream, how));
  submit();
  MUST(GPU(StreamEndCapture)(stream, &graph));
  MUST(GPU(GraphInstantiateWithFlags)(&exec, graph, 0));
  return exec;
}

inline void replay(GPU(GraphExec_t) exec, GPU(Stream_t) stream) {
  MUST(GPU(GraphLaunch)(exec, stream));
  MUST(GPU(StreamSynchronize)(stream));
}

/// Requires a function of gputaint.h to succeed, or to be inactive where nothing is tracked.
inline void accepted(int outcome) {
  MUST(outcome == GPUTAINT_INACTIVE && modeIsIn("off erase") ? 0 : outcome);
}

constexpr unsigned kKey = 0xd7d7d7d7;

/// Allocates device memory whose bytes all have one value.
inline unsigned *filled(int byte, size_t size = 4) {
  unsigned *memory;
  MUST(GPU(Malloc)(&memory, size));
  MUST(GPU(Memset)(memory, byte, size));
  MUST(GPU(StreamSynchronize)(nullptr));
  return memory;
}

/// Allocates device memory whose words are all kKey, and secret.
inline unsigned *newKey(size_t size = 4) {
  unsigned *key = filled(kKey & 0xff, size);
  accepted(gputaint_mark(key, size, "key"));
  return key;
}

/// Copies a word to the host, which is a leak if it is secret.
inline unsigned fetch(const void *from) {
  static unsigned value;
  MUST(GPU(Memcpy)(&value, from, 4, GPU(MemcpyDeviceToHost)));
  return value;
}

namespace harness {

/// A scenario that is silent for this long has hung. The harness then ends as `timeout` does.
constexpr int kPatienceMs = 25000, kHung = 124;

inline bool matches(const char *pattern, const std::string &line) {
  regex_t compiled;
  MUST(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB));
  const bool found = regexec(&compiled, line.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return found;
}

/// Reads up to the end of a file and closes it. Returns false if that end does not come.
inline bool readAll(int file, std::string &text) {
  pollfd wanted{file, POLLIN, 0};
  char part[4096];
  ssize_t size = 1;
  while (size > 0 && poll(&wanted, 1, kPatienceMs) == 1)
    if (size = read(file, part, sizeof part); size > 0)
      text.append(part, size);
  close(file);
  return size <= 0;
}

/// Removes a folder, and returns one line for each of its files.
inline std::string takeFiles(const std::string &folder) {
  std::string lines;
  DIR *list = opendir(folder.c_str());
  REQUIRE(list);
  while (const dirent *entry = readdir(list)) {
    if (entry->d_name[0] == '.')
      continue;
    std::string path = folder + '/' + entry->d_name, text;
    readAll(open(path.c_str(), O_RDONLY), text);
    for (char &each : text)
      each = each == '\n' ? ' ' : each;
    lines.append(entry->d_name).append(": ").append(text).append("\n");
    unlink(path.c_str());
  }
  closedir(list);
  rmdir(folder.c_str());
  return lines;
}

/// Returns what is wrong with a scenario's status and output, or an empty string.
inline std::string judge(const Expect &wanted, int status, const std::string &output) {
  const int exitStatus = modeIsIn(wanted.statusModes) ? wanted.status : 0;
  if (status != (wanted.signal ? -wanted.signal : exitStatus))
    return status < 0 ? "it died of signal " + std::to_string(-status)
                      : "its status is " + std::to_string(status);
  std::vector<int> counts(wanted.lines.size());
  for (size_t at = 0, end = 0; (end = output.find('\n', at)) != std::string::npos; at = end + 1) {
    const std::string line = output.substr(at, end - at);
    bool isExpected =
        !matches("^FAIL|^gputaint: (leak|untracked|erase-failed|residue|error)", line);
    for (size_t i = 0; i < counts.size(); ++i)
      if (modeIsIn(wanted.lines[i].modes) && matches(wanted.lines[i].pattern, line))
        ++counts[i], isExpected = true;
    if (!isExpected)
      return "it says " + line;
  }
  for (size_t i = 0; i < counts.size(); ++i)
    if (const Expect::Line &line = wanted.lines[i];
        modeIsIn(line.modes) && (counts[i] < line.least || counts[i] > line.most))
      return std::to_string(counts[i]) + " lines match " + line.pattern;
  return "";
}

/// Runs a scenario in a process group of its own, and prints the verdict. Returns false if it hung.
inline bool run(const Scenario &scenario) {
  char folder[] = "/tmp/gputaint-scenario-XXXXXX";
  int ends[2];
  REQUIRE(mkdtemp(folder) && pipe2(ends, O_CLOEXEC) == 0);
  const pid_t child = fork();
  if (child == 0) {
    const rlimit noCoreFile{0, 0};
    setrlimit(RLIMIT_CORE, &noCoreFile);
    setpgid(0, 0);
    // A shell makes the jobs that it runs in the background ignore this signal.
    std::signal(SIGINT, SIG_DFL);
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    MUST(chdir(folder));
    unsetenv("GPUTAINT_OPTIONS");
    for (const char *setting : scenario.expect.settings)
      putenv(const_cast<char *>(setting));
    becomeScenario(scenario.name);
  }
  close(ends[1]);
  std::string output;
  const bool ended = readAll(ends[0], output);
  if (!ended)
    kill(-child, SIGKILL);
  const int status = statusOf(child);
  output += takeFiles(folder);
  const std::string problem = ended ? judge(scenario.expect, status, output) : "it hung";
  expect(scenario.name, problem.empty());
  if (!problem.empty())
    std::printf("  In mode %s, %s. Its output:\n%s\n", mode, problem.c_str(), output.c_str());
  return ended;
}

} // namespace harness

inline int runScenarios(int argc, char **argv) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  REQUIRE(argc > 1);
  mode = argv[1];
  auto isGiven = [&](const char *argument) {
    for (int i = 2; i < argc; ++i)
      if (std::strcmp(argv[i], argument) == 0)
        return true;
    return false;
  };
  int chosen = 0;
  bool hung = false;
  for (const Scenario &scenario : scenarios) {
    if (isGiven("--body") && isGiven(scenario.name))
      return scenario.body(), failures != 0;
    if (!modeIsIn(scenario.expect.modes))
      continue;
    if (isGiven("--list") && !scenario.expect.needsEmulator)
      ++chosen, std::puts(scenario.name);
    else if (argc == 2 || isGiven(scenario.name))
      ++chosen, hung |= !harness::run(scenario);
  }
  REQUIRE(chosen > 0);
  return hung ? harness::kHung : failures != 0;
}
