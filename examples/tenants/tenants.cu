// Two tenants share a batch. Each score should come from its own tenant's row,
// but the loop reads one element too many. The results look plausible.
//
//   gputaint-clang++ --emulate -O2 tenants.cu -o tenants
//   ./tenants          # tenant 1's prompt reaches tenant 0's reply
//   ./tenants fixed

#include <gputaint.h>

#include <cstdio>

namespace {

constexpr int Tenants = 2, Features = 64;

__global__ void score(const float *Batch, float *Scores, int Last) {
  const float *Row = Batch + (size_t(threadIdx.x) * Features);
  float Sum = 0;
  for (int I = 0; I <= Last; ++I)
    Sum += Row[I] / Features;
  Scores[threadIdx.x] = Sum;
}

} // namespace

int main(int Count, char **) {
  static float Rows[Tenants + 1][Features] = {{1, 2, 3}, {4, 5, 6}};
  float Replies[Tenants], *Batch = nullptr, *Scores = nullptr;
  // Taint is one bit, so one tenant is followed at a time.
  gputaint_mark(Rows[1], sizeof Rows[1], "tenant 1's prompt");
  gputaint_allow(&Replies[1], sizeof Replies[1]);

  cudaMalloc(&Batch, sizeof Rows);
  cudaMalloc(&Scores, sizeof Replies);
  cudaMemcpy(Batch, Rows, sizeof Rows, cudaMemcpyHostToDevice);
  score<<<1, Tenants>>>(Batch, Scores, Count > 1 ? Features - 1 : Features);
  cudaMemcpy(Replies, Scores, sizeof Replies, cudaMemcpyDeviceToHost);
  std::printf("tenant 0 gets %g\n", Replies[0]);
}
