#include "Gating.h"

#include "Remarks.h"
#include "Versioning.h"

#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace payoff {
namespace {

/// Each copy costs code.
constexpr unsigned MostVersions = 2;

StringRef coreOf(const Function &F) {
  return F.getFnAttribute(F.hasFnAttribute("tune-cpu") ? "tune-cpu" : "target-cpu")
      .getValueAsString();
}

/// Decides one function's loops.
struct Gatekeeper {
  const TransformInfo &Info;
  const RuleSet &Set;
  FunctionAnalysisManager &FAM;
  /// For each action, the headers of the loops that get it.
  std::map<std::string, SmallVector<BasicBlock *>> Chosen;

  void choose(const Site &Where, const PolicyRule &Rule, BasicBlock *Header, const Twine &When) {
    Chosen[Rule.Action].push_back(Header);
    StringRef Caution = Set.Evidence == "counted" ? "; it minimizes instructions, not time" : "";
    std::string Message =
        ("rule " + Rule.Id + " (" + Set.Evidence + ") chose " + Rule.Action + When + Caution).str();
    remarkFired(Info.Name, {"PolicyRule", Message}, *Where.At, Where.Features);
  }

  /// False if the answer is the same at every trip count, or the loop cannot be copied.
  bool version(const Site &Where, const PolicyRule *Anyway) {
    std::vector<TripRange> Ranges = Set.byTripCount(Where.Features);
    auto Agrees = [&](const TripRange &Range) {
      return Range.Rule && Anyway ? Range.Rule->Action == Anyway->Action : Range.Rule == Anyway;
    };
    // Profiled rules were measured on code that was laid out for one trip count.
    if (!Info.canBeVersioned() || Set.Profiled || Where.Features.TripCount ||
        all_of(Ranges, Agrees))
      return false;
    unsigned Versions = 0;
    for (auto [Least, Most, Rule] : reverse(Ranges))
      // Every run pays for the test, which a copy for one long count would hardly ever repay.
      if (Rule && Versions < MostVersions && (Least < Most || Least == 1))
        if (BasicBlock *Copy = versionOnTripCount(*Where.Header, Least, Most, FAM)) {
          choose(Where, *Rule, Copy,
                 " for a copy of the loop that runs at trip counts from " + Twine(Least) + " to " +
                     Twine(Most));
          ++Versions;
        }
    return Versions > 0;
  }

  void decide(const Site &Where) {
    auto [Rule, Outside] = Set.decide(Where.Features);
    if (version(Where, Rule))
      return;
    if (Rule)
      return choose(Where, *Rule, Where.Header, "");
    std::string Message = Outside.empty() ? "no rule of the policy applies"
                                          : ("its " + Outside + " was never measured").str();
    remarkDeclined(Info.Name, {Outside.empty() ? "PolicyLeaves" : "Unmeasured", Message}, *Where.At,
                   Where.Features);
  }
};

} // namespace

bool Gate::needsOutlook() const {
  auto Asks = [](const Conditions &Tests) {
    return any_of(make_first_range(Tests), isOutlookFeature);
  };
  return any_of(Sets, [&](const RuleSet &Set) {
    return any_of(Set.Rules,
                  [&](const PolicyRule &Rule) { return Asks(Rule.When) || Asks(Set.Measured); });
  });
}

bool Gate::run(const TransformInfo &Info, Function &F, FunctionAnalysisManager &FAM,
               const Sites &Found) {
  StringRef Arch = Triple::getArchTypeName(Triple(F.getParent()->getTargetTriple()).getArch());
  StringRef Wanted = Core.empty() ? coreOf(F) : StringRef(Core);
  auto Find = [&](bool Profiled) {
    return find_if(Sets, [&](const RuleSet &S) {
      return S.Arch == Arch && S.Core == Wanted && S.Profiled == Profiled;
    });
  };
  bool HasProfiledRules = Find(true) != Sets.end();
  auto Set = Find(HasProfiledRules && F.hasProfileData());
  if (Set == Sets.end()) {
    std::string Message = ("the policy has nothing for the core '" + Wanted + "'" +
                           (HasProfiledRules ? " without a profile" : ""))
                              .str();
    for (const Site &Where : Found)
      remarkDeclined(Info.Name, {"UnmeasuredCore", Message}, *Where.At, Where.Features);
    return false;
  }

  Gatekeeper Keeper{Info, *Set, FAM, {}};
  for (const Site &Where : Found)
    Keeper.decide(Where);
  for (const auto &[Action, Headers] : Keeper.Chosen) {
    FAM.invalidate(F, PreservedAnalyses::none());
    OnlyWithin Scope(F, Headers);
    Actions[Action].run(F, FAM);
  }
  return !Keeper.Chosen.empty();
}

} // namespace payoff
