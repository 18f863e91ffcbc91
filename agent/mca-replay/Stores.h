// Finds the earlier stores that a load reads from, by their real addresses.
#pragma once

#include "Trace.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

#include <array>

namespace payoff {

/// The stores that wrote what one instruction loads.
struct Sources {
  /// By their places in the stretch.
  llvm::SmallVector<unsigned, 2> Stores;
  /// One store holds every byte, so the core can pass them on before they reach the cache.
  bool CanForward = true;
  /// It stores, and to the same cache line as the last store did.
  bool SharesLine = false;
};

class Stores {
  static constexpr unsigned Word = 8, Line = 64;
  /// For each byte, one more than the place of its last store.
  llvm::DenseMap<uint64_t, std::array<unsigned, Word>> Writers;
  /// A store that is further back than this has long reached the cache.
  unsigned Reach;
  uint64_t LastLine = 0;

public:
  explicit Stores(unsigned Reach) : Reach(Reach) {}

  /// Looks up the loads of the step at this place, and then records its stores.
  Sources add(const Step &Now, unsigned Place) {
    Sources Found;
    bool ReadsCache = false;
    for (const Access &Each : Now.Accesses) {
      if (Each.Stores)
        Found.SharesLine = std::exchange(LastLine, Each.Address / Line) == Each.Address / Line;
      std::array<unsigned, Word> *Bytes = nullptr;
      for (uint64_t Byte = Each.Address; Byte < Each.end(); ++Byte) {
        if (!Bytes || Byte % Word == 0)
          Bytes = &Writers[Byte / Word];
        unsigned &Writer = (*Bytes)[Byte % Word];
        if (Each.Stores)
          Writer = Place + 1;
        else if (!Writer || Writer > Place || Place - Writer >= Reach)
          ReadsCache = true;
        else if (!llvm::is_contained(Found.Stores, Writer - 1))
          Found.Stores.push_back(Writer - 1);
      }
    }
    Found.CanForward = Found.Stores.size() == 1 && !ReadsCache;
    return Found;
  }
};

} // namespace payoff
