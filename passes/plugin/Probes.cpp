#include "Probes.h"

#include "LoopContext.h"
#include "Remarks.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace payoff {
namespace {

constexpr const char *ProbedMark = "payoff.probed";

/// Which end of a loop a probe is at.
struct LoopEnd {
  const char *Routine;
  /// Four bytes that follow a mark's jump.
  uint32_t Signature;
};

constexpr LoopEnd Entering{"payoff_loop_enter", 0x3ee0f7a9};
constexpr LoopEnd Leaving{"payoff_loop_leave", 0x3ce0f7a9};

struct Assembly {
  std::string Text, Clobbers;
};

std::string clobbering(char Bank, unsigned Registers) {
  std::string Clobbers;
  for (unsigned Number = 0; Number < Registers; ++Number)
    Clobbers += ("~{" + Twine(Bank) + Twine(Number) + "},").str();
  return Clobbers;
}

/// The runtime makes system calls, across which Linux keeps no scalable vector.
Assembly clockProbe(const Function &F, Triple::ArchType Arch, LoopEnd End, LoopId Id) {
  StringRef Features = F.getFnAttribute("target-features").getValueAsString();
  if (Arch == Triple::aarch64)
    return {formatv("stp x0, x30, [sp, #-16]!\nmovz w0, #{0}\nmovk w0, #{1}, lsl #16\nbl {2}\n"
                    "ldp x0, x30, [sp], #16",
                    Id & 0xffff, Id >> 16, End.Routine),
            (Features.contains("+sve") ? clobbering('z', 32) + clobbering('p', 16) : "") + "~{cc}"};
  if (Arch == Triple::riscv64)
    return {formatv("addi sp, sp, -16\nsd a0, 0(sp)\nsd ra, 8(sp)\nli a0, {0}\ncall {1}\n"
                    "ld a0, 0(sp)\nld ra, 8(sp)\naddi sp, sp, 16",
                    static_cast<int32_t>(Id), End.Routine),
            Features.contains("+zve32x") ? clobbering('v', 32) + "~{vl},~{vtype}" : ""};
  // A leaf function keeps data in the 128 bytes below the stack pointer.
  return {formatv("leaq -128(%rsp), %rsp\npushq $${0}\ncallq {1}\nleaq 136(%rsp), %rsp",
                  static_cast<int32_t>(Id), End.Routine),
          "~{flags}"};
}

Assembly markProbe(Triple::ArchType Arch, LoopEnd End, LoopId Id) {
  const char *Jump = Arch == Triple::aarch64   ? ".inst 0x14000003"
                     : Arch == Triple::riscv64 ? ".4byte 0x00c0006f"
                                               : ".2byte 0x08eb";
  return {formatv("{0}\n.4byte {1}\n.4byte {2}", Jump, End.Signature, Id), ""};
}

void insertProbe(IRBuilder<> &Builder, const Assembly &Probe) {
  auto *Signature = FunctionType::get(Builder.getVoidTy(), /*isVarArg=*/false);
  CallInst *Call = Builder.CreateCall(
      InlineAsm::get(Signature, Probe.Text, Probe.Clobbers, /*hasSideEffects=*/true));
  Call->setMemoryEffects(MemoryEffects::inaccessibleMemOnly());
  for (auto Promise : {Attribute::NoUnwind, Attribute::WillReturn, Attribute::NoSync,
                       Attribute::NoFree, Attribute::NoCallback})
    Call->addFnAttr(Promise);
}

} // namespace

bool probeLoop(BasicBlock &Header, LoopId Id, ProbeKind Kind) {
  Function &F = *Header.getParent();
  Triple::ArchType Arch = Triple(F.getParent()->getTargetTriple()).getArch();
  DominatorTree DT(F);
  LoopInfo LI(DT);
  Loop &L = *LI.getLoopFor(&Header);
  auto HasThisId = [&](const Loop *Other) {
    return getOptionalIntLoopAttribute(Other, ProbedMark) == static_cast<int>(Id);
  };
  if (!is_contained({Triple::x86_64, Triple::aarch64, Triple::riscv64}, Arch) ||
      !canHavePreheader(L) || findStringMetadataForLoop(&L, ProbedMark) ||
      any_of(LI.getLoopsInPreorder(), HasThisId))
    return false;

  DebugLoc Start = L.getStartLoc();
  if (!L.getLoopPreheader())
    InsertPreheaderForLoop(&L, &DT, &LI, /*MSSAU=*/nullptr, /*PreserveLCSSA=*/false);
  formDedicatedExitBlocks(&L, &DT, &LI, /*MSSAU=*/nullptr, /*PreserveLCSSA=*/false);
  if (!L.getLoopPreheader() || !L.hasDedicatedExits())
    return true;

  IRBuilder<> Builder(L.getLoopPreheader()->getTerminator());
  auto Insert = [&](LoopEnd End) {
    insertProbe(Builder,
                Kind == ProbeKind::Clock ? clockProbe(F, Arch, End, Id) : markProbe(Arch, End, Id));
  };
  Insert(Entering);
  SmallVector<BasicBlock *> Exits;
  L.getUniqueExitBlocks(Exits);
  for (BasicBlock *Exit : Exits) {
    Builder.SetInsertPoint(&*Exit->getFirstInsertionPt());
    Insert(Leaving);
  }
  addStringMetadataToLoop(&L, ProbedMark, Id);
  remarkOnLoop("payoff-probe", "Probed", Id, Start, Header, {});
  return true;
}

} // namespace payoff
