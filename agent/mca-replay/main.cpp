// Runs stretches of a real trace through llvm-mca's pipeline, and says where the cycles went.
//
//   mca-replay ARCH CORE
//   mca-replay ARCH CORE CODE TRACE WARM_UP TRAIT...
//
// The first form prints `in-order`, `out-of-order` or `unknown`. In the second, the file CODE has a
// line `ADDRESS BYTE...` for each instruction, and the first WARM_UP steps of each stretch in TRACE
// only fill the pipeline. It prints these lines. Addresses and bytes are in hex.
//
//   lacked ADDRESS                              the core does not have this instruction
//   unpriced ADDRESS                            the model has no cost for it
//   untyped ADDRESS                             it ran under a vector type that is not known
//   unsized ADDRESS                             its cost depends on `vl`, which is not known
//   priced ADDRESS EXECUTIONS CYCLES OCCUPANCY  sums over the stretches
#include "FrontEnd.h"

#include "llvm/MCA/HardwareUnits/LSUnit.h"
#include "llvm/MCA/HardwareUnits/RegisterFile.h"
#include "llvm/MCA/HardwareUnits/RetireControlUnit.h"
#include "llvm/MCA/HardwareUnits/Scheduler.h"
#include "llvm/MCA/Pipeline.h"
#include "llvm/MCA/Stages/DispatchStage.h"
#include "llvm/MCA/Stages/ExecuteStage.h"
#include "llvm/MCA/Stages/InOrderIssueStage.h"
#include "llvm/MCA/Stages/RetireStage.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/TargetSelect.h"

#include <cmath>

using namespace payoff;

namespace {

using Sites = std::map<uint64_t, Site>;

ExitOnError OrExit;

std::unique_ptr<MemoryBuffer> read(const char *Path) {
  return OrExit(errorOrToExpected(MemoryBuffer::getFile(Path)));
}

void report(StringRef What, uint64_t Address) {
  outs() << What << ' ' << utohexstr(Address) << '\n';
}

/// Those that have a cost.
Sites readCode(const char *Path, Core &TheCore) {
  Sites Priced;
  auto File = read(Path);
  for (line_iterator Lines(*File); !Lines.is_at_end(); ++Lines) {
    StringRef Line = *Lines;
    uint64_t Address = takeNumber(Line);
    SmallVector<uint8_t, 16> Bytes;
    while (!Line.empty())
      Bytes.push_back(takeNumber(Line));
    std::optional<MCInst> Code = TheCore.decode(Bytes);
    if (!Code)
      report("lacked", Address);
    else if (!TheCore.build(*Code, std::nullopt))
      report("unpriced", Address);
    else
      Priced[Address] = {*Code, TheCore.Opcodes->getName(Code->getOpcode())};
  }
  return Priced;
}

std::vector<Flight> plan(MutableArrayRef<Step> Stretch, Sites &Code, Catalog &Costs,
                         const Core &TheCore) {
  std::vector<Flight> Flights;
  Flights.reserve(Stretch.size());
  Stores Written(std::max(TheCore.model().MicroOpBufferSize, 32U));
  for (Step &Now : Stretch) {
    auto Found = Code.find(Now.Address);
    if (Found == Code.end())
      continue;
    Site &Where = Found->second;
    Costs.trimAccess(Where, Now);
    Sources From = Written.add(Now, Flights.size());
    Setting How = Costs.vectorSetting(Where, Now);
    if (Costs.needsVectorType(Where) && !Now.VectorType)
      report("untyped", Now.Address);
    if (Costs.needsVectorLength(Where) && !Now.VectorLength)
      report("unsized", Now.Address);
    How.IsFused = !Flights.empty() && Costs.fuses(*Flights.back().Where, Where);
    How.IsRenamed = From.CanForward && Costs.renames(*Flights[From.Stores[0]].Where, Where, Now);
    How.IsPaired = From.SharesLine && Costs.canPair(Where);
    const mca::Instruction *Built = Costs.find(Where, How);
    if (!Built)
      OrExit(createStringError("the model has no cost for " + Where.Name + " at some vector type"));
    bool Loads = any_of(Now.Accesses, [](const Access &Each) { return !Each.Stores; });
    double Occupancy = TheCore.occupancy(*Built) * How.Elements / How.MostElements;
    unsigned Delay = How.IsRenamed ? 0 : Costs.forwardDelay(Where);
    Flights.push_back({&Where, *Built, Now.Jumped, Now.Mispredicted, Loads, std::move(From), Delay,
                       Costs.stallAfter(Where), Occupancy});
  }
  return Flights;
}

/// The stages after the first are those of the llvm-mca program.
void fly(std::vector<Flight> &Flights, const Core &TheCore) {
  const MCSchedModel &Model = TheCore.model();
  mca::RegisterFile Registers(Model, *TheCore.Registers);
  mca::LSUnit Memory(Model);
  mca::CircularSourceMgr NoSource({}, 1);
  mca::CustomBehaviour NoHazards(*TheCore.Subtarget, NoSource, *TheCore.Opcodes);
  std::optional<mca::RetireControlUnit> Retirement;
  std::optional<mca::Scheduler> Scheduler;

  mca::Pipeline Pipeline;
  auto First = std::make_unique<FrontEnd>(Flights, Model);
  FrontEnd *Listener = First.get();
  Pipeline.appendStage(std::move(First));
  if (Model.isOutOfOrder()) {
    Retirement.emplace(Model);
    Scheduler.emplace(Model, Memory);
    Pipeline.appendStage(std::make_unique<mca::DispatchStage>(
        *TheCore.Subtarget, *TheCore.Registers, Model.IssueWidth, *Retirement, Registers));
    Pipeline.appendStage(std::make_unique<mca::ExecuteStage>(*Scheduler));
    Pipeline.appendStage(std::make_unique<mca::RetireStage>(*Retirement, Registers, Memory));
  } else {
    Pipeline.appendStage(
        std::make_unique<mca::InOrderIssueStage>(*TheCore.Subtarget, Registers, NoHazards, Memory));
  }
  Pipeline.addEventListener(Listener);
  OrExit(Pipeline.run());
}

/// The factor by which a crowded core overruns the schedule of these steps. Its form was fitted.
double crowding(ArrayRef<Flight> Flights, const MCSchedModel &Model) {
  auto Jumps = double(count_if(Flights, [](const Flight &Each) { return Each.Jumped; }));
  double Fetching = double(Flights.size()) / Model.IssueWidth + 0.6 * Jumps;
  double Fullness = Fetching / std::max(Flights.back().Passed - Flights.front().Passed, 1U);
  return std::cbrt(1 + std::pow(Fullness, 3));
}

/// Each step but the first is charged the cycles since the one before it passed.
void charge(ArrayRef<Flight> Flights, double Overrun) {
  for (const auto &[Before, Now] : zip(Flights, Flights.drop_front())) {
    Now.Where->Executions += 1;
    Now.Where->Cycles += (Now.Passed - Before.Passed) * Overrun;
    Now.Where->Occupancy += Now.Occupancy;
  }
}

Traits readTraits(ArrayRef<const char *> Words) {
  Traits Has;
  for (StringRef Word : Words)
    if (!Has.add(Word))
      OrExit(createStringError("unknown trait " + Word));
  return Has;
}

void replay(Core &TheCore, ArrayRef<const char *> Arguments) {
  Sites Code = readCode(Arguments[0], TheCore);
  auto Trace = read(Arguments[1]);
  size_t WarmUp = strtoul(Arguments[2], nullptr, 10);
  Traits Has = readTraits(Arguments.drop_front(3));
  Catalog Costs(TheCore, Has);
  for (line_iterator Lines(*Trace); !Lines.is_at_end();) {
    std::vector<Step> Stretch;
    for (++Lines; !Lines.is_at_end() && *Lines != "stretch"; ++Lines)
      Stretch.emplace_back(*Lines);
    std::vector<Flight> Flights = plan(Stretch, Code, Costs, TheCore);
    fly(Flights, TheCore);
    // A short run's only stretch must count for something.
    ArrayRef<Flight> Warm = ArrayRef(Flights).drop_front(std::min(WarmUp, Flights.size() / 2));
    if (!Warm.empty())
      charge(Warm, Has.Crowds ? crowding(Warm, TheCore.model()) : 1);
  }
  for (const auto &[Address, Where] : Code)
    if (Where.Executions)
      outs() << "priced " << utohexstr(Address) << ' ' << Where.Executions << ' ' << Where.Cycles
             << ' ' << Where.Occupancy << '\n';
}

} // namespace

int main(int Count, const char **Words) {
  if (Count != 3 && Count < 6)
    OrExit(createStringError("usage: mca-replay ARCH CORE [CODE TRACE WARM_UP TRAIT...]"));
  InitializeAllTargetInfos();
  InitializeAllTargetMCs();
  InitializeAllDisassemblers();
  InitializeAllTargetMCAs();
  Triple Arch(Words[1]);
  std::string Why;
  const Target *Found = TargetRegistry::lookupTarget("", Arch, Why);
  if (!Found)
    OrExit(createStringError(Why));
  Core TheCore(*Found, Arch, Words[2]);
  if (!TheCore.Subtarget->isCPUStringValid(Words[2]) || !TheCore.model().hasInstrSchedModel())
    outs() << "unknown\n";
  else if (Count == 3)
    outs() << (TheCore.model().isOutOfOrder() ? "out-of-order\n" : "in-order\n");
  else
    replay(TheCore, ArrayRef(Words + 3, Words + Count));
}
