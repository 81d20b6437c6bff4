// A sparse matrix in CSR form times a vector, with a thread for each row. The
// pattern of the matrix is public.

#include "../workload.h"

namespace {

__global__ void spmv(int Rows, const int *Starts, const int *Columns,
                     const float *Values, const float *X, float *Y) {
  int Row = int((blockIdx.x * blockDim.x) + threadIdx.x);
  if (Row >= Rows)
    return;
  float Sum = 0;
  for (int At = Starts[Row]; At < Starts[Row + 1]; ++At)
    Sum += Values[At] * X[Columns[At]];
  Y[Row] = Sum;
}

} // namespace

int main() {
  constexpr int Rows = 16384, PerRow = 4, Entries = Rows * PerRow, Band = 512;
  Data<int> Starts(Rows + 1), Columns = randomData<int>(Entries, 0, Band);
  Data<float> Values = randomData<float>(Entries, -1, 1),
              Vector = randomData<float>(Rows, -1, 1), Expected(Rows);
  Values[Entries / 2].Secret = Vector[Rows / 4].Secret = true;
  for (int At = 0; At < Entries; ++At) {
    int Row = At / PerRow;
    Starts[Row + 1] = At + 1;
    Columns[At] = (Row + Columns[At].Value) % Rows;
    Expected[Row] = Expected[Row] + (Values[At] * Vector[Columns[At].Value]);
  }

  Buffer<int> Start(Starts, false), Column(Columns, false);
  Buffer<float> Value(Values), X(Vector), Y(Rows);
  launchOrMeasure([&] {
    spmv<<<Rows / 256, 256>>>(Rows, Start.get(), Column.get(), Value.get(),
                              X.get(), Y.get());
  });
  return Y.check("spmv", Expected, 1e-5) ? 0 : 1;
}
