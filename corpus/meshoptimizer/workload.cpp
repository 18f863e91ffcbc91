#include "workload.h"

#include <vector>

#include "meshoptimizer.h"

namespace {

constexpr size_t Side = 256;

struct Vertex {
  float X, Y, Z;
};

struct Mesh {
  std::vector<Vertex> Vertices;
  std::vector<unsigned> Indices;
};

// Three corners for each triangle, as a modelling tool might export them.
std::vector<Vertex> makeTerrain() {
  const int16_t *Heights = make_clouds(Side, 52);
  std::vector<Vertex> Corners;
  Corners.reserve(6 * Side * Side);
  for (size_t Row = 0; Row + 1 < Side; Row++)
    for (size_t Column = 0; Column + 1 < Side; Column++)
      for (size_t Corner : {0, 1, 2, 2, 1, 3}) {
        const size_t X = Column + Corner % 2, Y = Row + Corner / 2;
        Corners.push_back({float(X), float(Y), float(Heights[Y * Side + X]) / 32});
      }
  return Corners;
}

Mesh index(const std::vector<Vertex> &Corners) {
  Mesh M{{}, std::vector<unsigned>(Corners.size())};
  M.Vertices.resize(meshopt_generateVertexRemap(M.Indices.data(), nullptr, Corners.size(),
                                                Corners.data(), Corners.size(), sizeof(Vertex)));
  meshopt_remapVertexBuffer(M.Vertices.data(), Corners.data(), Corners.size(), sizeof(Vertex),
                            M.Indices.data());
  return M;
}

void reorder(Mesh &M) {
  unsigned *Indices = M.Indices.data();
  const size_t Count = M.Indices.size(), Vertices = M.Vertices.size();
  meshopt_optimizeVertexCache(Indices, Indices, Count, Vertices);
  meshopt_optimizeOverdraw(Indices, Indices, Count, &M.Vertices[0].X, Vertices, sizeof(Vertex), 1);
  M.Vertices.resize(meshopt_optimizeVertexFetch(M.Vertices.data(), Indices, Count,
                                                M.Vertices.data(), Vertices, sizeof(Vertex)));
}

// Returns the size of the compressed mesh.
size_t roundTrip(const Mesh &M) {
  const size_t Count = M.Indices.size(), Vertices = M.Vertices.size();
  std::vector<uint8_t> Packed(meshopt_encodeIndexBufferBound(Count, Vertices) +
                              meshopt_encodeVertexBufferBound(Vertices, sizeof(Vertex)));
  Mesh Copy{std::vector<Vertex>(Vertices), std::vector<unsigned>(Count)};
  const size_t VertexBytes = meshopt_encodeVertexBuffer(
      Packed.data(), Packed.size(), M.Vertices.data(), Vertices, sizeof(Vertex));
  REQUIRE(meshopt_decodeVertexBuffer(Copy.Vertices.data(), Vertices, sizeof(Vertex), Packed.data(),
                                     VertexBytes) == 0);
  REQUIRE(memcmp(Copy.Vertices.data(), M.Vertices.data(), Vertices * sizeof(Vertex)) == 0);
  const size_t IndexBytes =
      meshopt_encodeIndexBuffer(Packed.data(), Packed.size(), M.Indices.data(), Count);
  REQUIRE(meshopt_decodeIndexBuffer(Copy.Indices.data(), Count, Packed.data(), IndexBytes) == 0);
  // The codec may rotate a triangle's corners.
  for (size_t At = 0; At < Count; At += 3)
    REQUIRE(Copy.Indices[At] + Copy.Indices[At + 1] + Copy.Indices[At + 2] ==
            M.Indices[At] + M.Indices[At + 1] + M.Indices[At + 2]);
  return VertexBytes + IndexBytes;
}

} // namespace

int main() {
  Mesh M = index(makeTerrain());
  for (int Level = 0; Level < 3; Level++) {
    unsigned *Indices = M.Indices.data();
    if (Level > 0)
      M.Indices.resize(meshopt_simplify(Indices, Indices, M.Indices.size(), &M.Vertices[0].X,
                                        M.Vertices.size(), sizeof(Vertex), M.Indices.size() / 2,
                                        1));
    reorder(M);
    const size_t Count = M.Indices.size(), Vertices = M.Vertices.size();
    const auto Cache = meshopt_analyzeVertexCache(Indices, Count, Vertices, 16, 0, 0);
    const auto Drawn =
        meshopt_analyzeOverdraw(Indices, Count, &M.Vertices[0].X, Vertices, sizeof(Vertex));
    printf("%zu triangles in %zu bytes, %.3f cache misses each, cover %u pixels\n", Count / 3,
           roundTrip(M), Cache.acmr, Drawn.pixels_covered);
  }
}
