//===- Format.cpp - Reads and merges stored reports -----------------------===//
//
// A report may have been written by any release, or be damaged or hostile. So
// it is checked against ShapeText below as it is read, and the code that merges
// and renders it can use its fields without checks of its own.
//
//===----------------------------------------------------------------------===//

#include "tools/report/Format.h"

#include "common/Text.h"
#include "tools/report/Ranks.h"

#include <map>
#include <set>

using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

namespace gputaint::report {
namespace {

constexpr uint64_t NewestVersion = 1;

/// A file is first parsed into this type, whose objects are sorted maps. Json
/// keeps fields in a list, so parsing a huge object into it would be quadratic.
using Unchecked = nlohmann::json;

/// The shape of a report. Each value gives its field's type and default, and
/// the one element of an array gives the shape of all its elements. "@name"
/// refers to another entry here. A field whose name ends in `!` is required,
/// and one that ends in `?` is left out if the file lacks it.
constexpr char ShapeText[] = R"({
  "report": {"version!": 0, "launches!": 0, "findings!": ["@finding"],
    "allocations!": ["@allocation"], "unmatched_sources": [""],
    "suppressed": ["@finding"], "erased?": 0, "strict": false,
    "errors": [""], "omitted_allocations": 0, "labels": 0, "parts": ["@part"],
    "process?": "@process", "processes": ["@process"],
    "sends?": [{"id!": "@send", "node": 0, "route!": "@route"}],
    "flows": {"nodes": ["@node"], "edges": ["@edge"], "complete": true}},
  "process": {"program": "", "id": 0, "report": "", "rank?": 0},
  "send": {"token!": "", "number!": 0, "rank?": 0},
  "route": {"source": "", "rank?": 0, "from?": "@send",
    "steps": [{"function": "", "file": "", "line": 0, "text": "", "rank?": 0,
      "missing?": false}]},
  "frame": {"function": "", "file": "", "line": 0},
  "finding": {"kind!": "", "count!": 0, "bytes": 0, "sources": [""],
    "allowed?": [""],
    "stack": ["@frame"], "place?": "@frame", "notes": [""], "reason?": "",
    "message": "", "withheld": false, "node": 0, "processes": [0],
    "routes": ["@route"],
    "range?": {"buffer": "", "begin": 0, "end": 0, "allocation?": 0,
      "part?": ""},
    "kernel?": {"name": "", "block": [0], "thread": [0], "launch": ["@frame"]}},
  "allocation": {"index!": 0, "size!": 0, "tainted!": [[0]], "erased": 0,
    "allocated": "@frame", "process": 0, "summarised?": false,
    "labels": [{"name!": "", "bytes": 0, "ranges": [[0]],
      "summarised?": false}]},
  "part": {"name!": "", "returns": 0, "bytes": 0, "erased": 0, "process": 0,
    "labels": [{"name!": "", "bytes": 0, "summarised?": false}]},
  "node": {"id!": 0, "kind!": "", "name": "", "place": "@frame", "rank?": 0,
    "from?": "@send"},
  "edge": {"from!": 0, "to!": 0, "kind": "", "place": "@frame"}
})";

Error reject(const std::string &Path, std::string_view Problem) {
  return createStringError(
      concat("it is not a gputaint report: ",
             Path.empty() ? "the top level" : Path.substr(1), ' ', Problem));
}

/// Rejects text that is nested deeply enough to overflow the stack. The JSON
/// library could check this in a callback, but parsing with one is quadratic.
Error checkNesting(std::string_view Text) {
  constexpr int64_t MaxDepth = 64;
  int64_t Depth = 0;
  bool InString = false;
  for (size_t At = 0; At < Text.size(); ++At) {
    char C = Text[At];
    if (C == '"')
      InString = !InString;
    else if (InString)
      At += C == '\\';
    else if (C == ']' || C == '}')
      --Depth;
    else if ((C == '[' || C == '{') && ++Depth > MaxDepth)
      return reject("", "is nested too deeply");
  }
  return Error::success();
}

/// Checks \p Value against \p Shape, and returns it with defaults for its
/// missing fields. If \p Value is null, this returns the shape's default. \p
/// Path says where the value is in the report, for an error message. Fields
/// that the shape lacks, such as those of later releases, are dropped.
Expected<Json> conform(const Unchecked *Value, const Json &Shape,
                       const std::string &Path) {
  static const Json Shapes = Json::parse(ShapeText);
  if (Shape.is_string() && !Shape.get_ref<const std::string &>().empty())
    return conform(Value, Shapes.at(Shape.get<std::string>().substr(1)), Path);
  if (Value && Value->type() != Shape.type())
    return reject(Path,
                  concat("should be ", Shape.is_structured() ? "an " : "a ",
                         Shape.is_number() ? "whole " : "", Shape.type_name()));
  if (Shape.is_primitive())
    return Value ? Json(*Value) : Shape;

  Json Result(Shape.type());
  if (Shape.is_array()) {
    for (size_t I = 0; Value && I < Value->size(); ++I)
      if (Error Failure = conform(&(*Value)[I], Shape.front(),
                                  Path + '[' + std::to_string(I) + ']')
                              .moveInto(Result.emplace_back()))
        return Failure;
    return Result;
  }
  for (const auto &[Key, Inner] : Shape.items()) {
    std::string Name = Key.substr(0, Key.find_first_of("!?"));
    const Unchecked *Given =
        Value && Value->contains(Name) ? &Value->at(Name) : nullptr;
    if (!Given && Key.ends_with('!'))
      return reject(Path, concat("has no \"", Name, '"'));
    if (Given || !Key.ends_with('?'))
      if (Error Failure = conform(Given, Inner, concat(Path, '.', Name))
                              .moveInto(Result[Name]))
        return Failure;
  }
  return Result;
}

/// Rejects an allocation whose ranges lie outside it, or whose process is not
/// among the report's \p Processes.
Error checkAllocation(const Json &Allocation, size_t Processes) {
  std::string Path = concat(".allocation ", Allocation["index"]);
  auto CheckRanges = [&](const Json &Ranges) -> Error {
    for (const Json &Range : Ranges)
      if (Range.size() != 2 || Range[0] > Range[1] ||
          Range[1] > Allocation["size"])
        return reject(Path, concat("has no bytes ", Range));
    return Error::success();
  };
  if (Error Failure = CheckRanges(Allocation["tainted"]))
    return Failure;
  for (const Json &Label : Allocation["labels"])
    if (Error Failure = CheckRanges(Label["ranges"]))
      return Failure;
  if (Allocation["process"] >= Processes)
    return reject(Path, "is of an unknown process");
  return Error::success();
}

/// Checks a finding's processes, and fills in the fields that the reports of
/// earlier releases lack.
Error completeFinding(Json &Finding, size_t Processes) {
  if (Finding["processes"].empty())
    Finding["processes"].push_back(0U);
  for (const Json &Process : Finding["processes"])
    if (Process >= Processes)
      return reject(".a finding", "is of an unknown process");
  // Drop the rank from a route that stays in one rank. The same route from
  // several ranks is then equal, and a merge keeps it once.
  for (Json &Route : Finding["routes"])
    if (!Route.contains("from"))
      Route.erase("rank");
  if (Finding["message"].get_ref<std::string &>().empty())
    Finding["message"] =
        Finding.value("reason", counted(Finding["bytes"], "secret byte"));
  return Error::success();
}

void addTo(Json &Total, const Json &More) {
  Total = Total.get<uint64_t>() + More.get<uint64_t>();
}

/// Adds reports to a merged one, and renumbers their processes and nodes.
class Merger {
public:
  explicit Merger(Json &Whole) : Whole(Whole) {}

  void add(const Json &Report) {
    uint64_t FirstProcess = Whole["processes"].size();
    for (const Json &Process : Report["processes"])
      Whole["processes"].push_back(Process);
    addTo(Whole["launches"], Report["launches"]);
    addTo(Whole["erased"], Report["erased"]);
    Whole["strict"] = Whole["strict"] == true || Report["strict"] == true;
    addTo(Whole["omitted_allocations"], Report["omitted_allocations"]);
    for (const char *Field : {"unmatched_sources", "errors"})
      unite(Whole, 0, Field, Report[Field]);
    Whole["labels"] = std::max(Whole["labels"], Report["labels"]);
    for (const char *List : {"allocations", "parts"})
      for (Json Buffer : Report[List]) {
        addTo(Buffer["process"], FirstProcess);
        Whole[List].push_back(std::move(Buffer));
      }

    NewIds.clear();
    for (const char *List : {"findings", "suppressed"})
      for (Json Finding : Report[List]) {
        for (Json &Process : Finding["processes"])
          addTo(Process, FirstProcess);
        addFinding(List, std::move(Finding));
      }
    addFlows(Report["flows"], Report.value("process", Json::object()));
    for (Json Send : Report.value("sends", Json::array())) {
      uint64_t Node = NewIds[Send["node"]];
      Send["node"] = Listed.contains(Node) ? Node : 0;
      Whole["sends"].push_back(std::move(Send));
    }
  }

private:
  /// Appends to the list \p Field of \p Owner the elements of \p More that it
  /// does not have yet. \p Owner is a finding whose node is \p Id, or the
  /// report itself if \p Id is 0.
  void unite(Json &Owner, uint64_t Id, std::string_view Field,
             const Json &More) {
    Json &List = Owner[Field];
    std::set<Json> &Existing =
        Members.try_emplace({Id, Field}, List.begin(), List.end())
            .first->second;
    for (const Json &Each : More)
      if (Existing.insert(Each).second)
        List.push_back(Each);
  }

  void addFinding(const char *List, Json Finding) {
    Json Identity{List, Finding["kind"], Finding["stack"], Finding["withheld"],
                  Finding.value("reason", "")};
    // Crossings between different secrets stay apart, even at one place.
    if (Finding.contains("allowed"))
      Identity.push_back({Finding["sources"], Finding["allowed"]});
    auto [Entry, IsNew] = Findings.try_emplace(Identity, Whole[List].size());
    uint64_t Node = Finding["node"];
    if (IsNew) {
      Finding["node"] = NextId++;
      Whole[List].push_back(std::move(Finding));
    } else {
      Json &Existing = Whole[List][Entry->second];
      for (const char *Field : {"count", "bytes"})
        addTo(Existing[Field], Finding[Field]);
      for (const char *Field : {"sources", "routes", "notes", "processes"})
        unite(Existing, Existing["node"], Field, Finding[Field]);
    }
    NewIds[Node] = Whole[List][Entry->second]["node"];
  }

  /// Adds the diagram \p Flows of \p Process. Runs of one program share the
  /// nodes that have the same kind, name and place. Within one run, such nodes
  /// are told apart by their order. Different ranks share no node, since the
  /// diagram must show a secret passing from one to another.
  void addFlows(const Json &Flows, const Json &Process) {
    Json &All = Whole["flows"];
    All["complete"] = All["complete"] == true && Flows["complete"] == true;
    std::map<Json, uint64_t> Alike;
    for (Json Node : Flows["nodes"]) {
      if (Process.contains("rank"))
        Node["rank"] = Process["rank"];
      Json Key{Node["kind"], Node["name"], Node["place"],
               Node.value("rank", Json()), Node.value("from", Json())};
      Key.push_back(Alike[Key]++);
      uint64_t &Id = NewIds[Node["id"]];
      if (Id == 0)
        Id = Nodes.try_emplace(Key, NextId++).first->second;
      Node["id"] = Id;
      if (Listed.insert(Id).second)
        All["nodes"].push_back(std::move(Node));
    }
    for (Json Edge : Flows["edges"]) {
      std::pair Ends(NewIds[Edge["from"]], NewIds[Edge["to"]]);
      if (!Listed.contains(Ends.first) || !Listed.contains(Ends.second) ||
          !Edges.insert(Ends).second)
        continue;
      Edge["from"] = Ends.first;
      Edge["to"] = Ends.second;
      All["edges"].push_back(std::move(Edge));
    }
  }

  Json &Whole;
  /// The index of each finding and the id of each node, by what identifies it.
  std::map<Json, uint64_t> Findings, Nodes;
  /// The merged id of each node of the report that is being added.
  std::map<uint64_t, uint64_t> NewIds;
  /// The elements of each list that unite() has extended, for a quick search.
  std::map<std::pair<uint64_t, std::string_view>, std::set<Json>> Members;
  std::set<uint64_t> Listed;
  std::set<std::pair<uint64_t, uint64_t>> Edges;
  uint64_t NextId = 1;
};

} // namespace

Expected<Json> parse(std::string_view Text) {
  if (trim(Text).empty())
    return createStringError("it is empty");
  if (Error Failure = checkNesting(Text))
    return Failure;
  Unchecked Given;
  try {
    Given = Unchecked::parse(Text);
  } catch (const Json::parse_error &Failure) {
    // The JSON library's own message is not used, because it quotes the file,
    // whose contents could be secret or hostile.
    return createStringError(
        Failure.byte > Text.size()
            ? "it is truncated"
            : concat("it is not JSON, from byte ", Failure.byte));
  } catch (const Json::out_of_range &) {
    return reject(".a number", "is too large");
  }
  if (Given.contains("version") && Given["version"].is_number() &&
      Given["version"] > NewestVersion)
    return createStringError(concat("it has format version ", Given["version"],
                                    ", and this gputaint reads up to version ",
                                    NewestVersion, "; use a newer gputaint"));

  Json Report;
  if (Error Failure = conform(&Given, "@report", "").moveInto(Report))
    return Failure;
  if (Report["version"] == 0)
    return reject(".version", "is 0");
  if (Report["processes"].empty()) {
    Json Own =
        Report.value("process", cantFail(conform(nullptr, "@process", "")));
    Report["processes"].push_back(Own);
  }
  uint64_t Erased = 0;
  for (const Json &Allocation : std::as_const(Report)["allocations"]) {
    if (Error Failure = checkAllocation(Allocation, Report["processes"].size()))
      return Failure;
    Erased += Allocation["erased"].get<uint64_t>();
  }
  Report.emplace("erased", Erased);
  for (const Json &Part : std::as_const(Report)["parts"])
    if (Part["process"] >= Report["processes"].size())
      return reject(".a part", "is of an unknown process");
  for (const char *List : {"findings", "suppressed"})
    for (Json &Finding : Report[List])
      if (Error Failure = completeFinding(Finding, Report["processes"].size()))
        return Failure;
  return Report;
}

Json merge(const std::vector<Json> &Reports) {
  Json Whole = cantFail(
      parse(R"({"version":1,"launches":0,"findings":[],"allocations":[]})"));
  Whole["processes"].clear();
  Merger Into(Whole);
  for (const Json &Report : Reports)
    Into.add(Report);
  joinRanks(Whole);
  return Whole;
}

std::string serialize(const Json &Value, int Indent) {
  return Value.dump(Indent, ' ', true, Json::error_handler_t::replace) + '\n';
}

bool fails(const Json &Finding, const Json &Report) {
  return Finding["kind"] != "untracked" || Report["strict"] == true;
}

std::string describeRange(const Json &Range) {
  return Range.contains("part")
             ? concat("bytes ", Range["begin"], " to ", Range["end"], " of ",
                      Range["buffer"].get<std::string>())
             : concat("bytes [", Range["begin"], ", ", Range["end"], ") of ",
                      Range["buffer"].get<std::string>());
}

std::string describeOmitted(const Json &Report) {
  return counted(Report["omitted_allocations"], "allocation") +
         " left out of the report, to bound its size";
}

std::string locationOf(const Json &Frame) {
  std::string File = Frame["file"];
  return Frame["line"] == 0 ? File : concat(File, ':', Frame["line"]);
}

const Json *placeOf(const Json &Finding) {
  if (Finding.contains("place") && Finding["place"]["line"] != 0)
    return &Finding["place"];
  for (const Json &Frame : Finding["stack"])
    if (Frame["line"] != 0)
      return &Frame;
  return nullptr;
}

} // namespace gputaint::report
