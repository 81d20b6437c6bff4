// The Needleman-Wunsch score matrix of two protein sequences. Each launch fills
// one anti-diagonal of tiles, and each block sweeps its tile in shared memory.

#include "workload.h"

#include <algorithm>

namespace {

constexpr int Tile = 16, Alphabet = 20, GapPenalty = 4;

/// Scores has a border row and a border column, so its side is Tiles * Tile +
/// 1.
__global__ void fillDiagonal(const int *Down, const int *Across,
                             const int *Similarity, int *Scores, int Tiles,
                             int Diagonal) {
  __shared__ int Score[Tile + 1][Tile + 1], Match[Tile][Tile];
  int TileRow = max(0, Diagonal - Tiles + 1) + int(blockIdx.x),
      Own = int(threadIdx.x);
  int Top = TileRow * Tile, Left = (Diagonal - TileRow) * Tile,
      Pitch = (Tiles * Tile) + 1;
  auto Cell = [&](int Y, int X) -> int & {
    return Scores[((Top + Y) * Pitch) + Left + X];
  };

  for (int Y = 0; Y < Tile; ++Y)
    Match[Y][Own] = Similarity[(Down[Top + Y] * Alphabet) + Across[Left + Own]];
  Score[0][Own + 1] = Cell(0, Own + 1);
  Score[Own + 1][0] = Cell(Own + 1, 0);
  if (Own == 0)
    Score[0][0] = Cell(0, 0);

  for (int Wave = 0; Wave < (2 * Tile) - 1; ++Wave) {
    __syncthreads();
    if (int Y = Wave - Own; Y >= 0 && Y < Tile)
      Score[Y + 1][Own + 1] =
          max(Score[Y][Own] + Match[Y][Own],
              max(Score[Y][Own + 1], Score[Y + 1][Own]) - GapPenalty);
  }
  for (int Y = 1; Y <= Tile; ++Y)
    Cell(Y, Own + 1) = Score[Y][Own + 1];
}

void reference(const Data<int> &Down, const Data<int> &Across,
               const Data<int> &Similarity, Data<int> &Scores) {
  size_t Pitch = Across.size() + 1;
  for (size_t Y = 0; Y < Down.size(); ++Y)
    for (size_t X = 0; X < Across.size(); ++X) {
      Shadowed<int> Match(
          Similarity[(Down[Y].Value * Alphabet) + Across[X].Value].Value,
          Down[Y].Secret || Across[X].Secret);
      Shadowed<int> *Corner = &Scores[(Y * Pitch) + X], Best = *Corner + Match;
      for (Shadowed<int> Gap : {Corner[1], Corner[Pitch]})
        Best = {std::max(Best.Value, Gap.Value - GapPenalty),
                Best.Secret || Gap.Secret};
      Corner[Pitch + 1] = Best;
    }
}

} // namespace

int main(int Count, char **Values) {
  int Length = 96;
  parseSizes(Count, Values, {{"length", &Length}});
  int Tiles = int(blocksFor(Length, Tile));
  Length = Tiles * Tile;
  Data<int> Scores(elementCount({Length + 1, Length + 1}));
  Data<int> Down = randomData<int>(Length, 0, Alphabet),
            Across = randomData<int>(Length, 0, Alphabet);
  Data<int> Similarity =
      randomData<int>(elementCount({Alphabet, Alphabet}), -4, 9);
  Down[(Length / 2) + 3].Secret = true;
  for (int I = 0; I <= Length; ++I)
    Scores[I] = Scores[size_t(I) * (Length + 1)] = -I * GapPenalty;

  Buffer<int> First(Down), Second(Across), Table(Similarity), Out(Scores);
  launchOrMeasure([&] {
    for (int Diagonal = 0; Diagonal < (2 * Tiles) - 1; ++Diagonal)
      fillDiagonal<<<Tiles - std::abs(Tiles - 1 - Diagonal), Tile>>>(
          First.get(), Second.get(), Table.get(), Out.get(), Tiles, Diagonal);
  });
  reference(Down, Across, Similarity, Scores);
  return Out.check("needle", Scores) ? 0 : 1;
}
