#include "Policy.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cmath>
#include <set>

using namespace llvm;

namespace payoff {

static constexpr int64_t NewestVersion = 2;
static constexpr const char *TripCountFeature = "trip_count";

static bool fromJSON(const json::Value &Value, Condition &Out, json::Path Path) {
  json::ObjectMapper Object(Value, Path);
  return Object && Object.mapOptional("min", Out.Min) && Object.mapOptional("max", Out.Max) &&
         Object.map("in", Out.Among);
}

static bool fromJSON(const json::Value &Value, PolicyRule &Out, json::Path Path) {
  json::ObjectMapper Object(Value, Path);
  return Object && Object.map("id", Out.Id) && Object.map("when", Out.When) &&
         Object.map("action", Out.Action);
}

static bool fromJSON(const json::Value &Value, RuleSet &Out, json::Path Path) {
  json::ObjectMapper Object(Value, Path);
  std::string Source;
  if (!Object || !Object.map("features_from", Source))
    return false;
  return Source != "compiler" ||
         (Object.map("subject", Out.Subject) && Object.map("arch", Out.Arch) &&
          Object.map("core", Out.Core) && Object.map("evidence", Out.Evidence) &&
          Object.mapOptional("profiled", Out.Profiled) && Object.map("measured", Out.Measured) &&
          Object.map("rules", Out.Rules));
}

Expected<std::vector<RuleSet>> readPolicy(StringRef Path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(Path);
  if (!File)
    return errorCodeToError(File.getError());
  StringRef Text = (*File)->getBuffer();
  Text.consume_front("\xEF\xBB\xBF");
  Expected<json::Value> Document = json::parse(Text);
  if (!Document)
    return Document.takeError();

  json::Path::Root Root("policy");
  json::ObjectMapper Object(*Document, Root);
  int64_t Version = 0;
  if (!Object || !Object.map("version", Version))
    return Root.getError();
  if (Version < 1 || Version > NewestVersion)
    return createStringError("version " + Twine(Version) + " is not one that this plugin reads");
  std::vector<RuleSet> Sets;
  if (!Object.map("decisions", Sets))
    return Root.getError();
  llvm::erase_if(Sets, [](const RuleSet &Set) { return Set.Subject.empty(); });
  return Sets;
}

/// Nothing if the feature is unknown.
static std::optional<bool> holds(StringRef Name, const Condition &Test, const LoopFeatures &Loop) {
  for (const Feature &Known : listFeatures(Loop))
    if (Known.Name == Name)
      return Test.Among ? is_contained(*Test.Among, Known.Text)
                        : Known.Number && Test.Min <= *Known.Number && *Known.Number <= Test.Max;
  return std::nullopt;
}

Answer RuleSet::decide(const LoopFeatures &Features) const {
  for (const auto &[Name, Range] : Measured)
    if (!holds(Name, Range, Features).value_or(true))
      return {nullptr, Name};
  auto Holds = [&](const auto &Test) {
    return holds(Test.first, Test.second, Features).value_or(false);
  };
  auto Found = find_if(Rules, [&](const PolicyRule &Rule) { return all_of(Rule.When, Holds); });
  return {Found == Rules.end() ? nullptr : &*Found, {}};
}

std::vector<TripRange> RuleSet::byTripCount(LoopFeatures Features) const {
  // The first count of each range, and the one after the last.
  std::set<uint64_t> Cuts;
  auto CutAt = [&](const Conditions &Tests) {
    if (auto Test = Tests.find(TripCountFeature); Test != Tests.end())
      for (double Cut : {std::ceil(Test->second.Min), std::floor(Test->second.Max) + 1})
        Cuts.insert(static_cast<uint64_t>(std::clamp(Cut, 1.0, 0x1p62)));
  };
  CutAt(Measured);
  for (const PolicyRule &Rule : Rules)
    CutAt(Rule.When);

  std::vector<TripRange> Ranges;
  for (auto [First, Next] : zip(Cuts, drop_begin(Cuts, Cuts.empty() ? 0 : 1))) {
    Features.TripCount = First;
    auto [Rule, Outside] = decide(Features);
    if (!Outside.empty())
      continue;
    if (!Ranges.empty() && Rule && Ranges.back().Rule && Rule->Action == Ranges.back().Rule->Action)
      Ranges.back().Most = Next - 1;
    else
      Ranges.push_back({First, Next - 1, Rule});
  }
  return Ranges;
}

} // namespace payoff
