// The first stage of the pipeline, in place of llvm-mca's own. It feeds in one stretch, and holds
// an instruction back for what the trace knows and a scheduling model cannot.
#pragma once

#include "Catalog.h"
#include "Stores.h"

#include "llvm/MCA/Stages/Stage.h"

#include <vector>

namespace payoff {

/// A step on its way through the pipeline.
struct Flight {
  Site *Where;
  mca::Instruction Instruction;
  bool Jumped, Mispredicted, Loads;
  Sources From;
  /// The cycles from a store's issue until it may issue, if it loads what that one stored.
  unsigned ForwardDelay;
  /// On an in-order core, the cycles after it in which nothing issues.
  unsigned Stall;
  /// The cycles for which it holds its busiest unit.
  double Occupancy;
  std::optional<unsigned> Issued = {};
  /// When it retired, or on an in-order core when it issued. These come in order.
  unsigned Passed = 0;
};

class FrontEnd final : public mca::Stage, public mca::HWEventListener {
  std::vector<Flight> &Flights;
  const MCSchedModel &Model;
  mca::ReadDescriptor OfMemory = {};
  mca::WriteDescriptor ToMemory = {};
  unsigned Next = 0, Cycle = 0, Resumes = 0;
  static constexpr unsigned Never = UINT_MAX;

  /// The cycles from a store's issue until a load of its bytes may issue.
  unsigned delay(const Flight &Store, const Flight &Load) const {
    unsigned Cycles = Store.Loads ? Store.Instruction.getLatency() : Load.ForwardDelay;
    // The store must first reach the cache, which takes about as long as two loads.
    return Load.From.CanForward ? Cycles : Cycles + 2 * Model.LoadLatency;
  }

  /// The same from now, given a store that has issued.
  unsigned waitFor(const Flight &Store, const Flight &Load) const {
    return std::max(*Store.Issued + delay(Store, Load), Cycle) - Cycle;
  }

  /// An out-of-order load gets one more operand, which each of its stores writes.
  void linkToStores(Flight &Load) {
    mca::ReadState &Read = Load.Instruction.getUses().emplace_back(OfMemory, 0);
    Read.setIndependentFromDef();
    Read.setDependentWrites(Load.From.Stores.size());
    for (unsigned Place : Load.From.Stores)
      if (Flight &Store = Flights[Place]; Store.Issued)
        Read.writeStartEvent(Place, 0, waitFor(Store, Load));
      else
        Store.Instruction.getDefs().back().addUser(Place, &Read, -int(delay(Store, Load)));
  }

  bool waitsInOrder(const Flight &Load) const {
    return !Model.isOutOfOrder() && any_of(Load.From.Stores, [&](unsigned Store) {
      return !Flights[Store].Issued || waitFor(Flights[Store], Load);
    });
  }

public:
  FrontEnd(std::vector<Flight> &Flights, const MCSchedModel &Model)
      : Flights(Flights), Model(Model) {
    // Each store that is loaded from gets one more result, in no register.
    for (const Flight &Load : Flights)
      for (unsigned Place : Load.From.Stores)
        if (auto &Defs = Flights[Place].Instruction.getDefs();
            Model.isOutOfOrder() && (Defs.empty() || Defs.back().getRegisterID()))
          Defs.emplace_back(ToMemory, 0);
  }

  bool hasWorkToComplete() const override { return Next < Flights.size(); }

  bool isAvailable(const mca::InstRef &) const override {
    return hasWorkToComplete() && Cycle >= Resumes && !waitsInOrder(Flights[Next]) &&
           checkNextStage({Next, &Flights[Next].Instruction});
  }

  Error execute(mca::InstRef &) override {
    Flight &Now = Flights[Next];
    if (Model.isOutOfOrder() && !Now.From.Stores.empty())
      linkToStores(Now);
    // A core fetches past at most one taken branch in a cycle.
    if (Now.Mispredicted)
      Resumes = Never;
    else if (Now.Jumped)
      Resumes = Cycle + 1;
    mca::InstRef Reference(Next++, &Now.Instruction);
    return moveToTheNextStage(Reference);
  }

  Error cycleEnd() override {
    ++Cycle;
    return Error::success();
  }

  using HWEventListener::onEvent;
  void onEvent(const mca::HWInstructionEvent &Event) override {
    unsigned Place = Event.IR.getSourceIndex();
    Flight &Now = Flights[Place];
    if (Event.Type == mca::HWInstructionEvent::Issued) {
      Now.Issued = Now.Passed = Cycle;
      if (Now.Mispredicted)
        Resumes = Cycle + Now.Instruction.getLatency() + Model.MispredictPenalty;
      else if (!Model.isOutOfOrder())
        Resumes = std::max(Resumes, Cycle + std::max<unsigned>(Now.Jumped, Now.Stall));
    } else if (Event.Type == mca::HWInstructionEvent::Retired && Model.isOutOfOrder()) {
      Now.Passed = Cycle;
    }
  }
};

} // namespace payoff
