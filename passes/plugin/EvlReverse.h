// `evl-reverse`: other ways to access memory backwards under an explicit vector length.
#ifndef PAYOFF_EVLREVERSE_H
#define PAYOFF_EVLREVERSE_H

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace payoff {

void registerEvlReverse(llvm::PassBuilder &PB);

} // namespace payoff

#endif
