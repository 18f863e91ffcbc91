#include "workload.h"

#include "clipper2/clipper.h"

using namespace Clipper2Lib;

// Ragged outlines that overlap, like the lakes and woods of a map.
static Paths64 makeLayer() {
  const int Directions[][2] = {{7, 0},  {6, 3},   {3, 6},   {0, 7},  {-3, 6}, {-6, 3},
                               {-7, 0}, {-6, -3}, {-3, -6}, {0, -7}, {3, -6}, {6, -3}};
  Paths64 Layer(1600);
  for (Path64 &Outline : Layer) {
    const int X = random_below(10'000'000), Y = random_below(10'000'000);
    const int Size = 5000 + random_below(12000);
    for (const auto &[Right, Up] : Directions) {
      const int Reach = Size / 2 + random_below(Size);
      Outline.emplace_back(X + Right * Reach, Y + Up * Reach);
    }
  }
  return Layer;
}

static double report(const char *Name, const Paths64 &Paths) {
  const double Covered = Area(Paths) / 1e9;
  printf("%s: area %.2f\n", Name, Covered);
  return Covered;
}

int main() {
  const FillRule Rule = FillRule::NonZero;
  const Paths64 Lakes = Union(makeLayer(), Rule), Woods = Union(makeLayer(), Rule);
  const Paths64 Swamps = Intersect(Lakes, Woods, Rule);
  double Balance = report("lakes", Lakes);
  Balance += report("woods", Woods);
  Balance -= report("both", Swamps);
  Balance -= report("either", Union(Lakes, Woods, Rule));
  REQUIRE(std::abs(Balance) < 1);
  report("widened", InflatePaths(Swamps, 9000, JoinType::Round, EndType::Polygon, 2, 500));
  report("narrowed", InflatePaths(Lakes, -9000, JoinType::Miter, EndType::Polygon));
}
