// Fits LLVM's cost of an instruction to the way in which it ran.
#pragma once

#include "Core.h"
#include "Trace.h"
#include "Traits.h"

#include "llvm/ADT/StringExtras.h"

#include <deque>
#include <map>

namespace payoff {

/// What, apart from the instruction itself, decides its cost.
struct Setting {
  std::optional<unsigned> VectorType;
  /// The elements that it works on, of the most that its type holds.
  unsigned Elements = 1, MostElements = 1;
  bool IsFused = false, IsRenamed = false, IsPaired = false;

  auto key() const {
    return std::tie(VectorType, Elements, MostElements, IsFused, IsRenamed, IsPaired);
  }
  bool operator<(const Setting &Other) const { return key() < Other.key(); }
};

/// An instruction of the program.
struct Site {
  MCInst Code;
  /// LLVM's name for its opcode, such as ADD32rm.
  StringRef Name;
  std::map<Setting, std::unique_ptr<mca::Instruction>> Built = {};
  /// Over its executions in the trace: the cycles that passed, and those of its busiest unit.
  uint64_t Executions = 0;
  double Cycles = 0, Occupancy = 0;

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

  static void lengthen(mca::InstrDesc &Cost, unsigned Cycles) {
    Cost.MaxLatency += Cycles;
    for (mca::WriteDescriptor &Write : Cost.Writes)
      Write.Latency += Cycles;
  }

  static void holdUnitsOneCycle(mca::InstrDesc &Cost) {
    for (auto &[Unit, Use] : Cost.Resources)
      Use.CS.setEnd(Use.CS.begin() + std::min(Use.size(), 1U));
  }

  bool isX86Vector(unsigned Register) const { return nameOf(Register).contains("MM"); }

  bool usesX86Vectors(const Site &Where) const {
    return any_of(Where.Code, [&](const MCOperand &Operand) {
      return Operand.isReg() && isX86Vector(Operand.getReg());
    });
  }

  /// The cycles that its result spends between the integer and the vector unit.
  unsigned crossing(const Site &Where, const mca::Instruction &Plain) const {
    auto IsInteger = [&](const auto &Operand) {
      return !isX86Vector(Operand.getRegisterID()) && nameOf(Operand.getRegisterID()) != "MXCSR";
    };
    if (!usesX86Vectors(Where))
      return 0;
    if (any_of(Plain.getDefs(), IsInteger))
      return Has.VectorExit;
    bool TakesAddress = Plain.getMayLoad() || Plain.getMayStore();
    return !TakesAddress && any_of(Plain.getUses(), IsInteger) ? Has.VectorEntry : 0;
  }

  /// llvm-mca's own elimination forgets what a move depends on once its source is written again.
  static void eliminate(mca::InstrDesc &Move) {
    shorten(Move, Move.MaxLatency, 0);
    Move.Resources.clear();
    Move.UsedBuffers = Move.UsedProcResUnits = Move.UsedProcResGroups = 0;
  }

  void skipTheLoad(mca::InstrDesc &Cost, const Site &Where, bool AlsoStores) const {
    if (Where.isAnyOf({"MOV32rm", "MOV64rm"}))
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
    if (usesX86Vectors(Where) && !Plain->getDefs().empty() && !Plain->getDefs()[0].isWriteZero())
      lengthen(Cost, std::max(Cost.MaxLatency, Has.LeastVectorLatency) - Cost.MaxLatency);
    lengthen(Cost, crossing(Where, *Plain));
    if (How.IsPaired)
      holdUnitsOneCycle(Cost);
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

  bool renames(const Site &Store, const Site &Load, const Step &Now) const {
    if (!Has.RenamesMemory || usesX86Vectors(Store) || usesX86Vectors(Load))
      return false;
    bool IsWhole = Now.Accesses[0].Size >= 4;
    if (any_of(Now.Accesses, [](const Access &Each) { return Each.Stores; }))
      return IsWhole || Has.RenamesOperands;
    return IsWhole && (Has.RenamesOperands || Load.isAnyOf({"MOV32rm", "MOV64rm", "POP", "RET"}));
  }

  /// The cycles from a store's issue until a load of the same bytes may issue.
  unsigned forwardDelay(const Site &Load) const {
    return usesX86Vectors(Load) ? 1 : Has.ForwardDelay;
  }

  bool canPair(const Site &Store) const {
    return Has.PairsStores && Store.isAnyOf({"MOV", "PUSH"}) && !usesX86Vectors(Store);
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
