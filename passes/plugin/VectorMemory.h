// `vector-memory` replaces gathers, scatters, masked accesses and vector GEPs with simpler forms.
// It is a table of six rules (VectorRules.h), applied in three walks over the function so that one
// rule can feed the next: `demanded` first, then the three rules for gathers and scatters, then the
// two for GEPs. The examples show loads; stores are rewritten likewise.
//
// `demanded` switches off the lanes of a load that nobody reads, and stops computing the lanes of
// an operand that the access does not use.
//
//   v = gather(ps, m); use v[0]   =>  v = gather(ps, m & <1, 0, 0, 0>); use v[0]
//
// A lane counts as unread only if every user ignores it or passes it to another unread lane, and
// cannot trap on it. An expand-load keeps its earlier lanes, since they decide what later ones get.
//
// A scalable vector has a least number of lanes, which are followed one by one. All later lanes are
// followed as one, which counts as read or active if any of them may be, so the answer holds at
// every vector length (VectorLanes.h).
//
// `uniform` makes one access when every lane has the same address.
//
//   gather(splat p, m, old)       =>  select m, splat(load p if any(m)), old
//
// The access is guarded unless some lane is known to be active, so `p` may be null when none is. A
// scatter writes its lanes in order, so the rule stores the last active lane.
//
// `one-lane` makes a scalar access, guarded in the same way, when only lane `k` can be active.
//
//   gather(ps, m, old)            =>  select m, splat(load ps[k] if m[k]), old
//
// `consecutive` makes a contiguous access when lane `i` is `i` elements after lane 0.
//
//   gather(p + <0, 1, 2, 3>, m)   =>  masked.load(p, m)
//
// The mask is the same, so the same bytes are touched. The step between lanes is proved through
// index arithmetic that cannot wrap (VectorSequence.h). The first address is computed afresh and
// without `inbounds`, because an inactive lane 0 may be poison.
//
// `splat-gep` and `extract` move address arithmetic from vectors to scalars.
//
//   gep (splat p), is             =>  gep p, is
//   (gep ps, is)[k]               =>  gep ps[k], is[k]
//
// A vector GEP is defined lane by lane, flags included, so both keep its value.
//
// Every new access stands where the old one stood, so no rule reorders memory operations. The three
// rules for gathers and scatters decline elements such as `i1` and `i24`, which a vector packs more
// tightly than an array does, and those that a back end may fail to mask (SupportedTypes.h). On
// x86, the mask of a new or changed load is hidden from the back end (OpaqueMask.h).
#ifndef PAYOFF_VECTORMEMORY_H
#define PAYOFF_VECTORMEMORY_H

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace payoff {

void registerVectorMemory(llvm::PassBuilder &PB);

} // namespace payoff

#endif
