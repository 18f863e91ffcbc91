// `vector-memory`: simpler forms of vector GEPs, gathers, scatters and masked accesses.
#ifndef PAYOFF_VECTORMEMORY_H
#define PAYOFF_VECTORMEMORY_H

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace payoff {

void registerVectorMemory(llvm::PassBuilder &PB);

} // namespace payoff

#endif
