// LLVM's description of one core, and the instructions that it builds for llvm-mca's pipeline.
#pragma once

#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/MCA/InstrBuilder.h"
#include "llvm/TargetParser/Triple.h"

namespace payoff {
using namespace llvm;

class Core {
  Triple TheTriple;
  const Target &TheTarget;
  MCTargetOptions Options;
  std::unique_ptr<MCAsmInfo> Syntax;
  std::unique_ptr<MCContext> Context;
  std::unique_ptr<MCDisassembler> Disassembler;
  std::unique_ptr<MCInstrAnalysis> Analysis;
  std::unique_ptr<mca::InstrumentManager> Instruments;
  std::unique_ptr<mca::InstrBuilder> Builder;

public:
  std::unique_ptr<MCSubtargetInfo> Subtarget;
  std::unique_ptr<MCRegisterInfo> Registers;
  std::unique_ptr<MCInstrInfo> Opcodes;

#if LLVM_VERSION_MAJOR >= 22
  static Triple spelled(const Triple &TheTriple) { return TheTriple; }
#else
  static std::string spelled(const Triple &TheTriple) { return TheTriple.str(); }
#endif

  Core(const Target &TheTarget, const Triple &Arch, StringRef Name)
      : TheTriple(Arch), TheTarget(TheTarget),
        Subtarget(TheTarget.createMCSubtargetInfo(spelled(Arch), Name, "")),
        Registers(TheTarget.createMCRegInfo(spelled(Arch))),
        Opcodes(TheTarget.createMCInstrInfo()) {
    Syntax.reset(TheTarget.createMCAsmInfo(*Registers, spelled(Arch), Options));
    Context = std::make_unique<MCContext>(Arch, Syntax.get(), Registers.get(), Subtarget.get());
    Disassembler.reset(TheTarget.createMCDisassembler(*Subtarget, *Context));
    Analysis.reset(TheTarget.createMCInstrAnalysis(Opcodes.get()));
    Instruments.reset(TheTarget.createInstrumentManager(*Subtarget, *Opcodes));
    if (!Instruments)
      Instruments = std::make_unique<mca::InstrumentManager>(*Subtarget, *Opcodes);
    // The callee's instructions follow each call, so the call itself takes one cycle.
    Builder = std::make_unique<mca::InstrBuilder>(*Subtarget, *Opcodes, *Registers, Analysis.get(),
                                                  *Instruments, 1);
  }

  const MCSchedModel &model() const { return Subtarget->getSchedModel(); }
  bool isX86() const { return TheTriple.isX86(); }
  bool isRiscV() const { return TheTriple.isRISCV(); }

  double occupancy(const mca::Instruction &Built) const {
    const MCSchedClassDesc *Class = model().getSchedClassDesc(Built.getDesc().SchedClassID);
    return MCSchedModel::getReciprocalThroughput(*Subtarget, *Class);
  }

  /// Nothing if this core lacks the instruction. An x86 prefix is passed over.
  std::optional<MCInst> decode(ArrayRef<uint8_t> Bytes) const {
    for (uint64_t Size = 0;; Bytes = Bytes.drop_front(Size)) {
      MCInst Code;
      if (Disassembler->getInstruction(Code, Size, Bytes, 0, nulls()) == MCDisassembler::Fail)
        return std::nullopt;
      if (Size >= Bytes.size())
        return Code;
    }
  }

  /// Null if the model has no cost for it. With no type, a vector instruction costs its worst.
  std::unique_ptr<mca::Instruction> build(const MCInst &Code, std::optional<unsigned> VectorType) {
    static const char *const Multipliers[] = {"M1", "M2", "M4", "M8", "", "MF8", "MF4", "MF2"};
    static const char *const Widths[] = {"E8", "E16", "E32", "E64"};
    SmallVector<mca::UniqueInstrument, 2> Owned;
    SmallVector<mca::Instrument *> Setting;
    if (VectorType && *VectorType % 8 != 4 && *VectorType / 8 < 4) {
      Owned.push_back(Instruments->createInstrument("RISCV-LMUL", Multipliers[*VectorType % 8]));
      Owned.push_back(Instruments->createInstrument("RISCV-SEW", Widths[*VectorType / 8]));
      Setting = {Owned[0].get(), Owned[1].get()};
    }
    auto Built = Builder->createInstruction(Code, Setting);
    if (Built)
      return std::move(*Built);
    consumeError(Built.takeError());
    return nullptr;
  }
};

} // namespace payoff
