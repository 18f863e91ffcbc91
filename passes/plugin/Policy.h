// Reads a policy, and answers as `libs/model/src/policy.rs` does.
#ifndef PAYOFF_POLICY_H
#define PAYOFF_POLICY_H

#include "LoopFeatures.h"

#include "llvm/Support/Error.h"

#include <limits>
#include <map>
#include <vector>

namespace payoff {

struct Condition {
  double Min = -std::numeric_limits<double>::infinity();
  double Max = std::numeric_limits<double>::infinity();
  /// If present, the only values that meet it.
  std::optional<std::vector<std::string>> Among;
};

using Conditions = std::map<std::string, Condition>;

struct PolicyRule {
  std::string Id;
  Conditions When;
  /// A transform as `-payoff-transform` spells it.
  std::string Action;
};

struct Answer {
  /// Null to leave the loop alone.
  const PolicyRule *Rule = nullptr;
  /// A feature whose value was never measured, if that is the reason.
  llvm::StringRef Outside;
};

/// The trip counts from `Least` to `Most`.
struct TripRange {
  uint64_t Least, Most;
  const PolicyRule *Rule;
};

/// The rules for one transform on one core.
struct RuleSet {
  std::string Subject, Arch, Core, Evidence;
  /// Only for functions that have a profile.
  bool Profiled = false;
  Conditions Measured;
  std::vector<PolicyRule> Rules;

  Answer decide(const LoopFeatures &Features) const;

  /// The measured trip counts, cut wherever the action changes.
  std::vector<TripRange> byTripCount(LoopFeatures Features) const;
};

/// Only the rule sets whose features a compiler has.
llvm::Expected<std::vector<RuleSet>> readPolicy(llvm::StringRef Path);

} // namespace payoff

#endif
