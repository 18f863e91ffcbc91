// Fits LLVM's cost of an instruction to the way in which it ran.
#pragma once

#include "Core.h"
#include "Trace.h"

#include "llvm/ADT/StringExtras.h"

#include <deque>
#include <map>

namespace payoff {

/// What a core does that its scheduling model does not say.
struct Traits {
  /// An integer that is stored and loaded again is passed on as if it were in a register.
  bool RenamesMemory = false;
  /// A scalar store issues without waiting for its data.
  bool StoresLate = false;
  /// The cycles for which nothing issues after a `vsetvli` that may change `vl`.
  unsigned LengthStall = 0;
  /// The bits in a vector register, if a vector instruction works only as far as `vl`.
  std::optional<unsigned> StopsAtLength;
};

/// What, apart from the instruction itself, decides its cost.
struct Setting {
  std::optional<unsigned> VectorType;
  /// The elements that it works on, of the most that its type holds.
  unsigned Elements = 1, MostElements = 1;
  bool IsFused = false, IsRenamed = false;

  auto key() const { return std::tie(VectorType, Elements, MostElements, IsFused, IsRenamed); }
  bool operator<(const Setting &Other) const { return key() < Other.key(); }
};

/// An instruction of the program.
struct Site {
  MCInst Code;
  /// LLVM's name for its opcode, such as ADD32rm.
  StringRef Name;
  std::map<Setting, std::unique_ptr<mca::Instruction>> Built = {};
  /// Over its executions in the trace: the cycles that passed, and those of its busiest unit.
  uint64_t Executions = 0, Cycles = 0;
  double Occupancy = 0;

  bool isAnyOf(ArrayRef<StringRef> Stems) const {
    return any_of(Stems, [&](StringRef Stem) { return Name.starts_with(Stem); });
  }
};

class Catalog {
  Core &TheCore;
  Traits Has;
  /// Instructions refer to these.
  std::deque<mca::InstrDesc> Costs;

  StringRef nameOf(unsigned Register) const { return TheCore.Registers->getName(Register); }

  mca::InstrDesc &copyOf(const mca::InstrDesc &From) {
    mca::InstrDesc &To = Costs.emplace_back();
    To.Writes = From.Writes;
    To.Reads = From.Reads;
    To.Resources = From.Resources;
    To.UsedBuffers = From.UsedBuffers;
    To.UsedProcResUnits = From.UsedProcResUnits;
    To.UsedProcResGroups = From.UsedProcResGroups;
    To.MaxLatency = From.MaxLatency;
    To.NumMicroOps = From.NumMicroOps;
    To.SchedClassID = From.SchedClassID;
    To.MustIssueImmediately = From.MustIssueImmediately;
    To.HasPartiallyOverlappingGroups = From.HasPartiallyOverlappingGroups;
    return To;
  }

  static void shorten(mca::InstrDesc &Cost, unsigned Cycles, unsigned Least) {
    auto Less = [&](unsigned Latency) { return Latency > Cycles ? Latency - Cycles : Least; };
    Cost.MaxLatency = Less(Cost.MaxLatency);
    for (mca::WriteDescriptor &Write : Cost.Writes)
      Write.Latency = Less(Write.Latency);
  }

  static void scaleToElements(mca::InstrDesc &Cost, const Setting &How) {
    unsigned Longest = 0, Saved = 0;
    for (auto &[Unit, Use] : Cost.Resources) {
      unsigned Cycles = divideCeil(Use.size() * std::max(How.Elements, 1U), How.MostElements);
      if (Cycles < Use.size()) {
        Longest = std::max(Longest, Use.size());
        Saved = std::max(Saved, Use.size() - Cycles);
        Use.CS.setEnd(Use.CS.begin() + Cycles);
      }
    }
    // A latency below the unit's time is that of the first elements, which stay.
    if (Saved && Cost.MaxLatency >= Longest)
      shorten(Cost, Saved, 1);
  }

  /// llvm-mca's own elimination forgets what a move depends on once its source is written again.
  static void eliminate(mca::InstrDesc &Move) {
    shorten(Move, Move.MaxLatency, 0);
    Move.Resources.clear();
    Move.UsedBuffers = Move.UsedProcResUnits = Move.UsedProcResGroups = 0;
  }

  void skipTheLoad(mca::InstrDesc &Cost, const Site &Where, bool AlsoStores) const {
    if (Where.isAnyOf({"MOV"}))
      shorten(Cost, Cost.MaxLatency, 0);
    else
      shorten(Cost, TheCore.model().LoadLatency + AlsoStores, 1);
    // The other operands were read late, after the load. No such allowance has this index.
    for (mca::ReadDescriptor &Read : Cost.Reads)
      Read.UseIndex = UINT8_MAX;
  }

  /// x86 cores keep the stack pointer in their front end, so pushes and pops do not wait for it.
  bool isLeftToFrontEnd(const Site &Where, unsigned Register) const {
    return TheCore.isX86() && Where.isAnyOf({"PUSH", "POP", "CALL", "RET"}) &&
           nameOf(Register).ends_with("SP");
  }

  /// `Plain`'s operands, with their latencies in `Cost`.
  std::unique_ptr<mca::Instruction> withCost(const mca::InstrDesc &Cost,
                                             const mca::Instruction &Plain, const Site &Where) {
    const mca::InstrDesc &Stated = Plain.getDesc();
    auto Fitted = std::make_unique<mca::Instruction>(Cost, Plain.getOpcode());
    bool StoresLate =
        Has.StoresLate && Plain.getMayStore() && !Plain.getMayLoad() && !isRiscVVector(Where);
    for (const mca::ReadState &Read : Plain.getUses()) {
      if (StoresLate && Read.getDescriptor().OpIndex == 0)
        continue;
      size_t Index = &Read.getDescriptor() - Stated.Reads.data();
      Fitted->getUses().emplace_back(Cost.Reads[Index], Read.getRegisterID());
      if (Read.isIndependentFromDef())
        Fitted->getUses().back().setIndependentFromDef();
    }
    for (const mca::WriteState &Write : Plain.getDefs()) {
      unsigned Register = Write.getRegisterID();
      const auto *Own = find_if(Cost.Writes, [&](const mca::WriteDescriptor &Each) {
        return Each.isImplicitWrite() ? Each.RegisterID == Register
                                      : Where.Code.getOperand(Each.OpIndex).getReg() == Register;
      });
      if (!isLeftToFrontEnd(Where, Register))
        Fitted->getDefs().emplace_back(*Own, Register, Write.clearsSuperRegisters(),
                                       Write.isWriteZero());
    }
    // llvm-mca would order accesses without knowing their addresses. Here the front end does it.
    Fitted->setMayLoad(false);
    Fitted->setMayStore(false);
    Fitted->setHasSideEffects(Plain.getHasSideEffects());
    Fitted->setBeginGroup(Plain.getBeginGroup());
    Fitted->setEndGroup(Plain.getEndGroup());
    // RISC-V's models leave this unsaid, and then an add would wait for any load before it.
    Fitted->setRetireOOO(Plain.getRetireOOO() || TheCore.isRiscV());
    return Fitted;
  }

  std::unique_ptr<mca::Instruction> build(const Site &Where, const Setting &How) {
    std::unique_ptr<mca::Instruction> Plain = TheCore.build(Where.Code, How.VectorType);
    if (!Plain)
      return nullptr;
    mca::InstrDesc &Cost = copyOf(Plain->getDesc());
    scaleToElements(Cost, How);
    if (How.IsFused)
      Cost.NumMicroOps = 0;
    if (Plain->isOptimizableMove())
      eliminate(Cost);
    if (How.IsRenamed)
      skipTheLoad(Cost, Where, Plain->getMayStore());
    return withCost(Cost, *Plain, Where);
  }

  /// A load with a stride of zero, on a core that LLVM knows to make only one access for it.
  bool loadsOnce(const Site &Where, const Step &Now) const {
    return Where.isAnyOf({"VLSE8", "VLSE16", "VLSE32", "VLSE64"}) && Now.Accesses.size() > 1 &&
           Now.Accesses[0].Address == Now.Accesses[1].Address &&
           TheCore.Subtarget->checkFeatures("+optimized-zero-stride-load");
  }

public:
  Catalog(Core &TheCore, Traits Has) : TheCore(TheCore), Has(Has) {}

  bool isRiscVVector(const Site &Where) const {
    return TheCore.isRiscV() && Where.isAnyOf({"V"}) && !Where.isAnyOf({"VSET"});
  }

  /// Loads, stores and moves of whole registers, such as VL2RE32_V and VMV4R_V, need none.
  bool needsVectorType(const Site &Where) const {
    return isRiscVVector(Where) && !Where.Name.drop_until(isDigit).substr(1).starts_with("R");
  }

  bool needsVectorLength(const Site &Where) const {
    return Has.StopsAtLength && needsVectorType(Where);
  }

  /// x86 cores dispatch a comparison and the branch after it as one.
  bool fuses(const Site &First, const Site &Second) const {
    return TheCore.isX86() && Second.isAnyOf({"JCC"}) &&
           First.isAnyOf({"CMP", "TEST", "ADD", "SUB", "AND", "INC", "DEC"});
  }

  bool renames(const Site &Store, const Site &Load) const {
    auto IsVector = [&](const MCOperand &Operand) {
      return Operand.isReg() && nameOf(Operand.getReg()).contains("MM");
    };
    return Has.RenamesMemory && none_of(Store.Code, IsVector) && none_of(Load.Code, IsVector);
  }

  /// The cycles after it in which nothing issues.
  unsigned stallAfter(const Site &Where) const {
    auto IsZero = [&](unsigned Index) {
      return nameOf(Where.Code.getOperand(Index).getReg()) == "X0";
    };
    return Where.isAnyOf({"VSETVL"}) && !(IsZero(0) && IsZero(1)) ? Has.LengthStall : 0;
  }

  /// QEMU loads a whole vector for some of x86's scalar floating point.
  void trimAccess(const Site &Where, Step &Now) const {
    if (!TheCore.isX86() || Now.Accesses.size() != 1 || Where.isAnyOf({"P", "VP"}))
      return;
    for (auto [Form, Size] : {std::pair("SSm", 4), {"SSrm", 4}, {"SDm", 8}, {"SDrm", 8}})
      if (Where.Name.contains(Form))
        Now.Accesses[0].Size = std::min<uint64_t>(Now.Accesses[0].Size, Size);
  }

  Setting vectorSetting(const Site &Where, const Step &Now) const {
    Setting How;
    if (!needsVectorType(Where) || !Now.VectorType)
      return How;
    How.VectorType = Now.VectorType;
    if (Has.StopsAtLength && Now.VectorLength) {
      // The type's low three bits are the signed logarithm of LMUL, and the next that of SEW / 8.
      int Registers = SignExtend32<3>(*Now.VectorType), Bytes = int(*Now.VectorType / 8);
      How.MostElements = std::max(*Has.StopsAtLength << (Registers + 3) >> (Bytes + 6), 1U);
      How.Elements = loadsOnce(Where, Now) ? 1 : *Now.VectorLength;
    }
    return How;
  }

  /// Null if the model has no cost for it.
  const mca::Instruction *find(Site &Where, const Setting &How) {
    auto [Entry, IsNew] = Where.Built.try_emplace(How);
    if (IsNew)
      Entry->second = build(Where, How);
    return Entry->second.get();
  }
};

} // namespace payoff
