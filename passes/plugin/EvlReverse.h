// `evl-reverse` offers three other ways to walk backwards through memory in a loop with an explicit
// vector length (EVL), in which each vector operation works on its first EVL lanes only. The
// vectorizer makes such a walk from a forward access and a `vp.reverse` of those lanes. Lanes from
// EVL on are poison in the result of a `vp.reverse`, so a rewrite may put anything in them.
//
// `strided` folds the reverse into the access:
//
//   v = vp.load(p, mask, evl)        r = vp.strided.load(p + evl - 1, -size,
//   r = vp.reverse(v, evl)       =>                      vp.reverse(mask, evl), evl)
//
// Lane `i` of both is element `evl - 1 - i`, and the mask is reversed with the lanes, so the same
// bytes are touched. The new access stands where the old one stood, so it passes no other access.
// Stores are rewritten likewise. The elements must have no padding, and the target must have a
// strided access of their type and alignment.
//
// `splice` uses a reverse of the whole vector, whose permutation does not depend on EVL:
//
//   r = vp.reverse(v, evl)       =>  s = vp.splice(v, v, 0, lanes - evl, lanes)
//                                    r = vector.reverse(evl == lanes ? v : s)
//
// The splice moves the first EVL lanes to the far end, from where the full reverse brings them to
// the front in the opposite order. A splice must take at least one lane from its first operand, so
// a full vector bypasses it.
//
// `cancel` runs lane-wise operations in memory order, so that the reverses around them meet:
//
//   x = vp.reverse(a, evl)
//   y = vp.reverse(b, evl)       =>  r = add a, b
//   r = vp.reverse(add x, y, evl)
//
// It finds each connected group of lane-wise operations on reversed values in a block, and rewrites
// the group if fewer reverses remain. This is legal because an operation that keeps to its lane
// commutes with any permutation of the lanes. The lanes from EVL on do change, so nothing outside
// the group may read them, and a divisor must hold a safe constant there.
#ifndef PAYOFF_EVLREVERSE_H
#define PAYOFF_EVLREVERSE_H

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace payoff {

void registerEvlReverse(llvm::PassBuilder &PB);

} // namespace payoff

#endif
