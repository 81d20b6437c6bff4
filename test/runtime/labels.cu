// With labels, the host runtime tells secrets apart: in marks, copies, permissions and reports, and
// when a label changes hands.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O1 --gputaint-labels=on %s %if cuda %{ -lcuda %} -o %t && %t both
// RUN: %if cuda %{ %emulate -O1 --gputaint-labels=on --gputaint-mode=track %s -lcuda -o %t %}
// RUN: %if cuda %{ %t track %}
#include "mappings.h"
#include "scenarios.h"

constexpr const char *kManyLabels = "GPUTAINT_OPTIONS=labels=70";
constexpr const char *kBlock = "GPUTAINT_OPTIONS=on_leak=block";

static std::string tenant(int number) { return "tenant " + std::to_string(number); }

static size_t counted(const void *memory, size_t size, const std::string &name) {
  size_t count = ~size_t(0);
  MUST(gputaint_count_named(memory, size, name.c_str(), &count));
  return count;
}

static size_t tainted(const void *memory, size_t size) {
  size_t count = ~size_t(0);
  MUST(gputaint_count(memory, size, &count));
  return count;
}

/// `picture` has a character for each byte: `a` or `b` for that secret, `x` for both, `.` for none.
static bool holds(const void *memory, const std::string &picture) {
  std::string found;
  for (const char *at = static_cast<const char *>(memory); found.size() < picture.size(); ++at) {
    const size_t which = counted(at, 1, "a") + (2 * counted(at, 1, "b"));
    found += which || !tainted(at, 1) ? ".abx"[which] : '?';
  }
  if (found != picture)
    std::printf("  found %s, not %s\n", found.c_str(), picture.c_str());
  return found == picture;
}

static void paint(const void *memory, const std::string &picture) {
  for (size_t i = 0; i < picture.size(); ++i)
    for (const char *name : {"a", "b"})
      if (picture[i] == *name || picture[i] == 'x')
        MUST(gputaint_mark(static_cast<const char *>(memory) + i, 1, name));
}

static void copy(void *to, const void *from, size_t size) {
  MUST(GPU(Memcpy)(to, from, size, GPU(MemcpyDefault)));
}

static gputaint_view linesOf(const void *start, size_t lines, size_t pitch, size_t width) {
  return {start, lines, pitch, width, 1, 0, 1, 0};
}

enum Place : uint8_t { kDevice, kOrdinary, kPinned, kManaged, kRegistered };
constexpr Place kPlaces[] = {kDevice, kOrdinary, kPinned, kManaged, kRegistered};

/// Returns 4096 clean bytes, which all have the value 1.
static char *memoryIn(Place place) {
  void *memory = nullptr;
  if (place == kDevice)
    return reinterpret_cast<char *>(filled(1, 4096));
  if (place == kPinned)
    MUST(allocatePinned(&memory, 4096));
  else if (place == kManaged)
    MUST(GPU(MallocManaged)(&memory, 4096));
  else
    memory = std::aligned_alloc(4096, 4096);
  if (place == kRegistered)
    MUST(GPU(HostRegister)(memory, 4096, 0));
  return static_cast<char *>(std::memset(memory, 1, 4096));
}

/// Returns device memory in which `picture` is painted.
static char *painted(const std::string &picture) {
  char *memory = memoryIn(kDevice);
  paint(memory, picture);
  return memory;
}

/// Returns the values of some bytes as digits, and ends their secrecy.
static std::string valuesOf(const void *memory, size_t size) {
  std::string digits(size, '\0');
  MUST(gputaint_declassify(memory, size));
  copy(digits.data(), memory, size);
  for (char &each : digits)
    each += '0';
  return digits;
}

//===--- Marks and copies -----------------------------------------------------------------------===//

SCENARIO(labels_follow_copies_between_all_kinds_of_memory, Expect("both")) {
  const std::string picture = "aab.xxb.a";
  for (Place from : kPlaces)
    for (Place to : kPlaces) {
      char *source = memoryIn(from) + 3, *target = memoryIn(to) + 250;
      paint(source, picture);
      paint(target, "bbbbbbbbbbb");
      MUST(gputaint_allow(target, 16));
      copy(target + 1, source, picture.size());
      REQUIRE(holds(source, picture) && holds(target, 'b' + picture + 'b'));
    }
}

SCENARIO(labels_follow_rows_arrays_and_long_uploads, Expect("both")) {
  char *source = painted("ab..xa.."), *target = painted("bbbbbbb");
  MUST(GPU(Memcpy2D)(target, 3, source, 4, 2, 2, GPU(MemcpyDeviceToDevice)));
  MUST(GPU(Memset)(target + 5, 0, 1));
  REQUIRE(holds(target, "abbxa.b"));

  GPU(Array_t) array;
  const auto format = GPU(CreateChannelDesc)(8, 0, 0, 0, GPU(ChannelFormatKindUnsigned));
  MUST(GPU(MallocArray)(&array, &format, 4, 2, 0));
  MUST(GPU(Memcpy2DToArray)(array, 0, 0, source, 4, 4, 2, GPU(MemcpyDeviceToDevice)));
  MUST(GPU(Memcpy2DFromArray)(target, 4, array, 0, 0, 4, 2, GPU(MemcpyDeviceToDevice)));
  REQUIRE(holds(target, "ab..xa.."));

  // This passes through the staging buffer in several parts, and crosses a page of the map.
  constexpr size_t size = (2 << 20) + 7, edge = 1 << 20;
  std::vector<char> large(size);
  char *onDevice = reinterpret_cast<char *>(filled(0, size + 1)) + 1;
  for (size_t at : {edge - 2, size - 4})
    paint(&large[at], "ab.x");
  copy(onDevice, large.data(), size);
  REQUIRE(holds(onDevice + edge - 3, ".ab.x.") && holds(onDevice + size - 5, ".ab.x"));
  REQUIRE(tainted(onDevice, size) == 6);
}

SCENARIO(labels_follow_graphs_and_realloc, Expect("both")) {
  char *source = painted("ab.x"), *middle = painted("xxxxxx"), *reply = memoryIn(kOrdinary);
  MUST(gputaint_allow(reply, 6));
  GPU(Stream_t) stream = newStream();
  replay(captured(stream,
                  [&] {
                    MUST(GPU(MemcpyAsync)(middle + 1, source, 4, GPU(MemcpyDefault), stream));
                    MUST(GPU(MemsetAsync)(middle, 0, 1, stream));
                    MUST(GPU(MemcpyAsync)(reply, middle, 6, GPU(MemcpyDefault), stream));
                  }),
         stream);
  REQUIRE(holds(middle, ".ab.xx") && holds(reply, ".ab.xx"));
  REQUIRE(holds(std::realloc(reply, 1 << 20), ".ab.xx"));
}

SCENARIO(a_flow_joins_the_labels_of_each_line, Expect("both")) {
  char *source = painted("a..bab.."), *target = painted("b"), *onHost = memoryIn(kOrdinary);
  gputaint_view from = linesOf(source, 4, 2, 2), to = linesOf(target, 4, 3, 2);
  MUST(gputaint_flow(&to, &from, nullptr));
  REQUIRE(holds(target, "xa.bb.xx...."));
  MUST(gputaint_flow(&to, nullptr, nullptr));
  REQUIRE(tainted(target, 4096) == 0);

  // A whole block works on each of these lines.
  paint(source + 2047, "b");
  paint(source + 3000, "a");
  from = linesOf(source + 1024, 3, 1024, 1024);
  to = linesOf(target, 3, 2, 2);
  MUST(gputaint_flow(&to, &from, nullptr));
  REQUIRE(holds(target, "bbaa.."));

  paint(onHost, "..b");
  from.start = onHost;
  MUST(gputaint_flow(&to, &from, nullptr));
  REQUIRE(holds(target, "bbxxbb."));
}

SCENARIO(each_entry_of_the_sources_is_a_label,
         Expect("both").with("GPUTAINT_SOURCES=alloc:0,alloc:0[2:3]")) {
  char *target = memoryIn(kDevice), *source = memoryIn(kOrdinary);
  paint(source, "a");
  copy(target, source, 4);
  REQUIRE(counted(target, 8, "alloc:0") == 4 && counted(target, 8, "alloc:0[2:3]") == 1);
  REQUIRE(counted(target, 8, "a") == 1);
  copy(target, source + 8, 2);
  REQUIRE(counted(target, 8, "alloc:0") == 4 && counted(target, 8, "a") == 0);
}

SCENARIO(bad_arguments_are_refused, Expect("both")) {
  char *memory = painted("a");
  size_t count = 0;
  REQUIRE(gputaint_allow_only(memory, 1, nullptr) == GPUTAINT_NULL_POINTER);
  REQUIRE(gputaint_allow_only(nullptr, 1, "a") == GPUTAINT_NULL_POINTER);
  REQUIRE(gputaint_allow_only(memory, 4097, "a") == GPUTAINT_BAD_ADDRESS);
  REQUIRE(gputaint_count_named(memory, 1, nullptr, &count) == GPUTAINT_NULL_POINTER);
  REQUIRE(gputaint_count_named(memory, 1, "a", nullptr) == GPUTAINT_NULL_POINTER);
  REQUIRE(gputaint_retire(nullptr) == GPUTAINT_NULL_POINTER);
  MUST(gputaint_retire("never marked"));
  REQUIRE(counted(memory, 1, "never marked") == 0 && holds(memory, "a"));
}

//===--- Permissions ----------------------------------------------------------------------------===//

constexpr const char *kBReachesA = "leak-to-other: \"b\" reaches memory that allows only \"a\"$";

SCENARIO(only_a_foreign_secret_is_reported,
         Expect("both").exits(66).says(kBReachesA).says(", 25 times, 50 bytes .\"b\" to \"a\"")) {
  for (Place from : kPlaces)
    for (Place to : kPlaces) {
      char *target = memoryIn(to) + 254, *source = memoryIn(from);
      MUST(gputaint_allow_only(target, 5, "a"));
      paint(source, "aa.aa.abx.");
      for (char *part : {source, source + 5})
        copy(target, part, 5);
      REQUIRE(holds(target, ".abx."));
    }
  REQUIRE(gputaint_findings() == 1);
}

SCENARIO(further_calls_add_names_and_the_other_two_replace_them,
         Expect("both")
             .exits(66)
             .says("\"b\" reaches memory that allows only \"a\"$")
             .says("leak-to-(host|sink): 1 secret byte")) {
  char *source = painted("x");
  for (Place place : {kDevice, kOrdinary}) {
    char *target = memoryIn(place);
    const size_t before = gputaint_findings();
    MUST(gputaint_allow_only(target, 2, "a"));
    MUST(gputaint_allow_only(target + 1, 1, "b"));
    copy(target + 1, source, 1);
    MUST(gputaint_allow(target, 1));
    copy(target, source, 1);
    REQUIRE(gputaint_findings() == before);
    MUST(gputaint_forbid(target + 1, 1));
    copy(target + 1, source, 1);
    REQUIRE(gputaint_findings() == before + 1);
    MUST(gputaint_allow_only(target, 1, "a"));
    copy(target, source, 1);
  }
}

SCENARIO(a_permission_outlasts_registration_and_ends_at_a_free,
         Expect("both").exits(66).says(kBReachesA).saysOnce("leak-to-host: 1 secret byte")) {
  char *source = painted("ab"), *target = memoryIn(kOrdinary);
  MUST(gputaint_allow_only(target, 2, "a"));
  MUST(GPU(HostRegister)(target, 4096, 0));
  copy(target, source, 2);
  MUST(GPU(HostUnregister)(target));
  copy(target, source, 1);
  REQUIRE(gputaint_findings() == 1);

  void *volatile first = std::malloc(1000);
  MUST(gputaint_allow_only(first, 1, "a"));
  std::free(first);
  void *volatile second = std::malloc(1000);
  REQUIRE(first == second);
  copy(second, source, 1);
}

SCENARIO(crossings_at_one_line_do_not_hide_each_other,
         Expect("both")
             .exits(66)
             .says(kBReachesA)
             .says("\"a\" reaches memory that allows only \"b\"$")
             .says("leak-to-host: 1 secret byte")
             .neverSays("may hold: \"a\", \"b\"")) {
  char *source = painted("baa");
  for (Place place : {kOrdinary, kPinned}) {
    char *target = memoryIn(place);
    MUST(gputaint_allow_only(target, 1, "a"));
    MUST(gputaint_allow_only(target + 1, 1, "b"));
    copy(target, source, 3);
    REQUIRE(gputaint_findings() == 3);
  }
}

SCENARIO(a_graph_obeys_the_permissions_of_its_launch,
         Expect("both").exits(66).saysOnce(kBReachesA)) {
  char *source = painted("ab"), *reply = memoryIn(kOrdinary);
  GPU(Stream_t) stream = newStream();
  GPU(GraphExec_t)
  graph = captured(stream,
                   [&] { MUST(GPU(MemcpyAsync)(reply, source, 2, GPU(MemcpyDefault), stream)); });
  MUST(gputaint_allow_only(reply, 1, "a"));
  MUST(gputaint_allow_only(reply + 1, 1, "b"));
  replay(graph, stream);
  REQUIRE(gputaint_findings() == 0);
  MUST(gputaint_forbid(reply, 2));
  MUST(gputaint_allow_only(reply, 2, "a"));
  replay(graph, stream);
}

SCENARIO(blocking_withholds_only_foreign_bytes,
         Expect("both").with(kBlock).exits(66).says("allows only \"a\" .withheld.$")) {
  for (Place from : {kDevice, kOrdinary, kPinned})
    for (Place to : {kDevice, kOrdinary, kPinned}) {
      char *target = memoryIn(to) + 1, *source = memoryIn(from) + 2;
      MUST(gputaint_allow_only(target, 5, "a"));
      paint(source, "ab.xa");
      copy(target, source, 5);
      REQUIRE(holds(target, "a...a") && valuesOf(target, 5) == "10101");
    }
}

SCENARIO(a_crossing_can_end_the_process, Expect("both")
                                             .with("GPUTAINT_OPTIONS=on_leak=abort:exitcode=9")
                                             .exits(9)
                                             .says("leak-to-other: .*withheld")) {
  char *target = memoryIn(kOrdinary);
  MUST(gputaint_allow_only(target, 1, "a"));
  copy(target, painted("b"), 1);
  std::puts("FAIL: the process goes on");
}

SCENARIO(suppressed_crossing_body, Expect("")) {
  for (Place place : {kOrdinary, kPinned}) {
    char *target = memoryIn(place);
    MUST(gputaint_allow_only(target, 1, "a"));
    copy(target, painted("b"), 1);
    REQUIRE(valuesOf(target, 1) == "1");
  }
}

SCENARIO(a_suppressed_crossing_is_not_blocked,
         Expect("both").says("1 suppressed by leak-to-other:labels.cu")) {
  FILE *file = std::fopen("accepted", "w");
  REQUIRE(file && std::fputs("leak-to-other:labels.cu", file) >= 0 && std::fclose(file) == 0);
  setenv("GPUTAINT_OPTIONS", "on_leak=block:suppressions=accepted:verbosity=1", 1);
  becomeScenario("suppressed_crossing_body");
}

SCENARIO(the_report_has_both_sides_and_each_buffers_secrets,
         Expect("both")
             .with("GPUTAINT_OPTIONS=report=r")
             .exits(66)
             .says(kBReachesA)
             .says("route: \"b\", marked")
             .neverSays("route: \"a\"")
             .says(R"("kind":"leak-to-other".*"sources":\["b"\].*"allowed":\["a"\])")
             .says(R"("labels":\[\{"name":"a","bytes":3,"ranges":\[\[0,2\],\[4,5\]\]\},)"
                   R"(\{"name":"b","bytes":2,"ranges":\[\[1,3\]\]\}\])")
             .says(R"("labels":8)")) {
  char *target = memoryIn(kOrdinary);
  MUST(gputaint_allow_only(target, 5, "a"));
  copy(target, painted("axb.a"), 5);
}

SCENARIO(residue_names_the_secrets_that_are_left, Expect("track")
                                                      .exits(66)
                                                      .says("residue: 1 secret byte")
                                                      .says("may hold: \"b\"$")
                                                      .neverSays("\"a\"")) {
  // A flow never takes a secret out of the provenance of these bytes.
  char *source = painted("a"), *target = memoryIn(kDevice);
  gputaint_view from = linesOf(source, 1, 0, 1), to{target, 1, 0, 1, 2, 1, 1, 0};
  MUST(gputaint_flow(&to, &from, nullptr));
  MUST(gputaint_flow(&to, nullptr, nullptr));
  paint(target, "b");
  MUST(gputaint_erase(source, 1));
  MUST(GPU(Free)(target));
}

//===--- How many labels there are --------------------------------------------------------------===//

SCENARIO(a_ninth_secret_is_foreign_even_where_all_eight_are_allowed,
         Expect("both")
             .exits(66)
             .says("leak-to-other: \"ninth\" reaches memory that allows only \"tenant 0\", ")
             .says("has got no label, is foreign to every place: \"ninth\"")) {
  char *source = memoryIn(kDevice), *targets[] = {memoryIn(kDevice), memoryIn(kOrdinary)};
  for (int i = 0; i < 8; ++i) {
    MUST(gputaint_mark(source + i, 1, tenant(i).c_str()));
    MUST(gputaint_mark(source + 8, 1, tenant(i).c_str()));
    for (char *target : targets)
      MUST(gputaint_allow_only(target, 9, tenant(i).c_str()));
  }
  for (char *target : targets)
    copy(target, source, 9);
  REQUIRE(gputaint_mark(source + 9, 1, "ninth") == GPUTAINT_TOO_MANY_LABELS);
  REQUIRE(gputaint_allow_only(source + 9, 1, "ninth") == GPUTAINT_TOO_MANY_LABELS);
  REQUIRE(counted(source, 10, "ninth") == 1 && counted(source, 10, tenant(3)) == 2);
  for (char *target : targets)
    copy(target, source, 8);
  REQUIRE(gputaint_findings() == 0);
  copy(targets[0], source + 9, 1);
  copy(targets[1], source + 9, 1);
  REQUIRE(gputaint_findings() == 2);
}

SCENARIO(seventy_secrets_are_each_caught,
         Expect("both")
             .with(kManyLabels)
             .exits(66)
             .says("leak-to-other: \"tenant [0-9]+\" reaches memory that allows only \"[^,]*$")
             .saysOnce("leak-to-other: \"tenant 69\" reaches memory that allows only \"tenant 68\"")
             .saysOnce("error: with more than 8 labels, a range allows only one name")) {
  char *source = memoryIn(kDevice), *target = memoryIn(kDevice);
  for (int i = 0; i < 70; ++i) {
    MUST(gputaint_mark(source + i, 1, tenant(i).c_str()));
    MUST(gputaint_allow_only(target + i, 1, tenant(i).c_str()));
  }
  REQUIRE(gputaint_allow_only(target, 1, "tenant 1") == GPUTAINT_TOO_MANY_LABELS);
  MUST(gputaint_allow_only(target, 1, "tenant 0"));
  copy(target, source, 70);
  REQUIRE(gputaint_findings() == 0);
  copy(target, source + 1, 69);
  REQUIRE(gputaint_findings() == 69);
  REQUIRE(gputaint_mark(source + 70, 1, "one more") == GPUTAINT_TOO_MANY_LABELS);
}

//===--- Retirement -----------------------------------------------------------------------------===//

SCENARIO(one_label_serves_many_requests, Expect("track both").with("GPUTAINT_OPTIONS=labels=1")) {
  char *work = memoryIn(kDevice);
  for (Place place : {kOrdinary, kPinned}) {
    char *prompt = memoryIn(place), *reply = memoryIn(place);
    for (int i = 0; i < 3; ++i) {
      const std::string name = tenant(i);
      MUST(gputaint_allow_only(reply, 4, name.c_str()));
      MUST(gputaint_mark(prompt, 4, name.c_str()));
      copy(work, prompt, 4);
      copy(reply, work, 4);
      MUST(gputaint_erase(work, 4));
      MUST(gputaint_retire(name.c_str()));
      REQUIRE(*prompt == 1 && *reply == 1 && tainted(reply, 4) == 4);
    }
    MUST(gputaint_erase(prompt, 4));
    MUST(gputaint_erase(reply, 4));
  }
}

SCENARIO(what_a_retired_secret_leaves_is_residue,
         Expect("track both")
             .exits(66)
             .saysOnce("residue: a secret was retired .* now erased$", "both")
             .saysOnce("residue: a secret was retired .* still held it$", "track")
             .says("may hold: \"a\"$")
             .says("residue at .*, 2 times, 4 bytes")) {
  char *memories[] = {memoryIn(kDevice) + 3, memoryIn(kManaged)};
  for (char *memory : memories)
    paint(memory, "ab.x");
  MUST(gputaint_retire("a"));
  for (char *memory : memories) {
    REQUIRE(holds(memory, modeIsIn("both") ? ".b.." : "ab.x"));
    REQUIRE(valuesOf(memory, 4) == (modeIsIn("both") ? "0110" : "1111"));
  }
}

SCENARIO(nothing_that_is_left_passes_for_the_next_owner,
         Expect("track")
             .exits(66)
             .says("residue: a secret was retired")
             .says("leak-to-other: \"a\" reaches memory that allows only \"next\"$")
             .says("leak-to-(host|sink): 1 secret byte")) {
  char *left[] = {memoryIn(kDevice), memoryIn(kOrdinary), memoryIn(kPinned)};
  char *former[] = {memoryIn(kDevice), memoryIn(kOrdinary)};
  for (char *each : left)
    paint(each, "a");
  for (char *each : former)
    MUST(gputaint_allow_only(each, 1, "a"));
  MUST(gputaint_retire("a"));

  char *own = memoryIn(kDevice), *target = memoryIn(kOrdinary);
  MUST(gputaint_mark(own, 1, "next"));
  MUST(gputaint_allow_only(target, 1, "next"));
  for (char *each : left)
    REQUIRE(counted(each, 1, "next") == 0 && counted(each, 1, "a") == 1);
  copy(target, left[0], 1);
  copy(target, left[1], 1);
  copy(target, left[2], 1);
  copy(former[0], own, 1);
  copy(former[1], own, 1);
  REQUIRE(gputaint_findings() == 6);
  for (char *each : {left[0], left[2], former[0], own})
    MUST(gputaint_erase(each, 1));
}

SCENARIO(what_cannot_be_erased_is_reported_and_stays_foreign,
         Expect("both")
             .exits(66)
             .saysOnce("residue: .* device memory still held it$")
             .saysOnce("residue: .* that is not mapped may still have held it$")) {
  char *memory = painted("a");
  GPU(Array_t) array;
  const auto format = GPU(CreateChannelDesc)(8, 0, 0, 0, GPU(ChannelFormatKindUnsigned));
  MUST(GPU(MallocArray)(&array, &format, 4, 1, 0));
  MUST(GPU(Memcpy2DToArray)(array, 0, 0, memory, 4, 4, 1, GPU(MemcpyDeviceToDevice)));
  const Physical physical = createPhysical();
  auto *view = mapView(physical);
  copy(view, memory, 1);
  unmapView(view);
  MUST(gputaint_erase(memory, 1));
  MUST(gputaint_retire("a"));

  paint(memory + 8, "b");
  MUST(GPU(Memcpy2DFromArray)(memory, 4, array, 0, 0, 4, 1, GPU(MemcpyDeviceToDevice)));
  REQUIRE(holds(memory, "a.") && holds(mapView(physical), "a."));
}

SCENARIO(an_event_forgets_a_label_that_changes_hands,
         Expect("both")
             .exits(66)
             .saysOnce("leak-to-other: \"tenant 0\" reaches")
             .saysOnce("leak-to-other: \"tenant 2\" reaches")) {
  char *source = memoryIn(kDevice), *target = memoryIn(kDevice);
  MUST(gputaint_allow_only(target, 1, "a"));
  for (int i : {0, 2}) {
    MUST(gputaint_mark(source, 1, tenant(i).c_str()));
    copy(target, source, 1);
    MUST(gputaint_erase(source, 1));
    MUST(gputaint_erase(target, 1));
    MUST(gputaint_retire(tenant(i).c_str()));
    MUST(gputaint_mark(source + 1, 1, tenant(i + 1).c_str()));
  }
}

// The first three labels of two bits are 011, 101 and 110, so any two contain the third.
SCENARIO(a_mix_that_merely_contains_a_label_is_not_erased,
         Expect("both")
             .with("GPUTAINT_OPTIONS=labels=9")
             .exits(66)
             .saysOnce("residue: .* may be only another secret's, and so are not erased")) {
  char *mix = painted("x"), *other = memoryIn(kDevice);
  MUST(gputaint_mark(other, 1, "third"));
  REQUIRE(counted(mix, 1, "third") == 0);
  MUST(gputaint_erase(other, 1));
  MUST(gputaint_retire("third"));
  REQUIRE(gputaint_findings() == 0 && holds(mix, "x"));

  MUST(gputaint_mark(mix, 1, "fourth"));
  MUST(gputaint_retire("fourth"));
  MUST(gputaint_mark(other, 1, "fifth"));
  REQUIRE(holds(mix, "x") && counted(mix, 1, "fifth") == 0 && valuesOf(mix, 1) == "1");
}

//===--- Kernels --------------------------------------------------------------------------------===//

__global__ void sumRows(const unsigned *rows, unsigned *replies, int length) {
  unsigned sum = 0;
  for (int i = 0; i < length; ++i)
    sum += rows[(64 * tid()) + i];
  replies[tid()] = sum;
}

__global__ void rotate(char *to, const char *from, int distance) {
  to[(tid() + distance) % blockDim.x] = from[tid()];
}

/// Tenant 0's sum reads one element too many, which is the first of tenant 1's row.
SCENARIO(a_sum_that_reads_the_next_row_is_one_crossing,
         Expect("both")
             .exits(66)
             .saysOnce("leak-to-other: \"tenant 1\" reaches memory that allows only \"tenant 0\"$")
             .says("route: \"tenant 1\", marked")
             .says("then stored by sumRows")
             .neverSays("route: \"tenant 0\"")) {
  static unsigned rows[3][64] = {{}, {77}}, replies[2];
  for (int i : {0, 1}) {
    MUST(gputaint_mark(rows[i], sizeof rows[i], tenant(i).c_str()));
    MUST(gputaint_allow_only(&replies[i], 4, tenant(i).c_str()));
  }
  unsigned *in = filled(0, sizeof rows), *out = filled(0, sizeof replies);
  copy(in, rows, sizeof rows);
  for (int length : {64, 65}) {
    sumRows<<<1, 2>>>(in, out, length);
    copy(replies, out, sizeof replies);
    REQUIRE(gputaint_findings() == (length == 65));
  }
  REQUIRE(replies[0] == 77);
}

SCENARIO(each_crossing_of_one_store_is_a_finding,
         Expect("both")
             .with("GPUTAINT_OPTIONS=labels=32")
             .exits(66)
             .says("leak-to-other: \"tenant [0-9]+\" reaches memory that allows only \"[^,]*$")
             .saysOnce("leak-to-other: \"tenant 31\" reaches memory that allows only \"tenant 0\"")
             .saysOnce("route: \"tenant 0\"")
             .saysOnce("route: \"tenant 31\"")) {
  char *from = memoryIn(kDevice), *to = memoryIn(kDevice);
  for (int i = 0; i < 32; ++i) {
    MUST(gputaint_mark(from + i, 1, tenant(i).c_str()));
    MUST(gputaint_allow_only(to + i, 1, tenant(i).c_str()));
  }
  rotate<<<1, 32>>>(to, from, 0);
  REQUIRE(gputaint_findings() == 0);
  rotate<<<1, 32>>>(to, from, 1);
  REQUIRE(gputaint_findings() == 32);
}

SCENARIO(a_store_is_withheld_unless_the_memory_is_managed,
         Expect("both")
             .with(kBlock)
             .exits(66)
             .saysOnce(kBReachesA)
             .saysOnce("leak-to-other: \"b\" reaches memory that allows only \"a\" .withheld.$")) {
  char *source = painted("ab.x"), *guarded = memoryIn(kDevice), *managed = memoryIn(kManaged);
  for (char *target : {guarded, managed}) {
    MUST(gputaint_allow_only(target, 4, "a"));
    rotate<<<1, 4>>>(target, source, 0);
    MUST(GPU(DeviceSynchronize)());
  }
  REQUIRE(holds(guarded, "a...") && valuesOf(guarded, 4) == "1010");
  REQUIRE(holds(managed, "ab.x") && valuesOf(managed, 4) == "1111");
}

SCENARIO(
    a_kernels_leak_names_only_what_arrived,
    Expect("both").exits(66).says("leak-to-sink").says("may hold: \"b\"$").neverSays("\"a\"")) {
  char *source = painted("ab"), *target = memoryIn(kDevice);
  MUST(gputaint_forbid(target, 1));
  rotate<<<1, 2>>>(target, source, 1);
}

__global__ void storeValue(unsigned *to, unsigned value) { *to = value; }

SCENARIO(a_marked_argument_brings_its_label, Expect("both").says("untracked: .* by value")) {
  static unsigned value;
  paint(&value, "b");
  char *target = painted(".....a");
  storeValue<<<1, 1>>>(reinterpret_cast<unsigned *>(target), value);
  REQUIRE(holds(target, "bbbb.a"));
}

__device__ char *block;
__global__ void keepInHeap(const char *from) {
  block = static_cast<char *>(malloc(8));
  block[0] = from[0];
  block[1] = from[1];
}
__global__ void readHeap(char *to) { to[tid()] = block[tid()]; }

SCENARIO(retiring_reaches_the_device_heap,
         Expect("both").exits(66).says("residue: .* now erased$").says("of the device heap")) {
  char *memory = painted("ab");
  keepInHeap<<<1, 1>>>(memory);
  MUST(gputaint_erase(memory, 2));
  MUST(gputaint_retire("a"));
  readHeap<<<1, 2>>>(memory);
  REQUIRE(holds(memory, ".b") && valuesOf(memory, 2) == "01");
}

int main(int argc, char **argv) { return runScenarios(argc, argv); }
