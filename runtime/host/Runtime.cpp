//===- Runtime.cpp - Reads the settings before the program runs -----------===//

#include "runtime/host/Runtime.h"

#include "common/Text.h"

#include <cstdlib>
#include <filesystem>

namespace gputaint {

namespace {

constexpr int BadSettingsStatus = 2;

/// Likely misspellings of the runtime's variables, each with the right name.
/// They are refused, since the setting would be ignored, and the run would look
/// clean.
constexpr std::pair<const char *, const char *> Misspellings[] = {
    {"GPUTAINT_OPTION", "GPUTAINT_OPTIONS"},
    {"GPUTAINT_OPTS", "GPUTAINT_OPTIONS"},
    {"GPUTAINT_SOURCE", "GPUTAINT_SOURCES"}};

void refuseIfWrong(const char *Variable, const std::string &Problem) {
  if (Problem.empty())
    return;
  say(concat("error: ", Variable, ": ", Problem));
  std::_Exit(BadSettingsStatus);
}

/// Creates the runtime before `main`. Bad settings then stop the program before
/// it does any work. The exit handler that writes the report is also registered
/// first, and so runs last.
__attribute__((constructor)) void initialise() { Runtime::get(); }

} // namespace

Runtime &Runtime::get() {
  static auto *const Instance = new Runtime;
  return *Instance;
}

Runtime::Runtime() {
  for (auto [Wrong, Right] : Misspellings)
    if (build::setting(Wrong))
      refuseIfWrong(Wrong, concat("there is no such variable; use ", Right));
  refuseIfWrong(
      "GPUTAINT_OPTIONS",
      Settings.parse(build::setting("GPUTAINT_OPTIONS").value_or("")));
  refuseIfWrong(
      "GPUTAINT_SOURCES",
      parseSourceRules(build::setting("GPUTAINT_SOURCES").value_or(""), Rules));
  Mode.HasSources = !Rules.empty();
  Labels.setCapacity(Settings.Labels);
  if (Settings.Help)
    sayLines(Options::help());
  if (!Settings.Suppressions.empty())
    refuseIfWrong("suppressions", Results.Accepted.load(Settings.Suppressions));
  if (!Settings.Report.empty()) {
    // Make the path absolute now, since the program may change its directory.
    std::error_code Ignored;
    Settings.Report = std::filesystem::absolute(Settings.Report, Ignored);
  }
  Lifetime::registerHandlers();
}

} // namespace gputaint
