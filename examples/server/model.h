// A tiny transformer with sliding-window attention over a paged cache. The
// kernels know nothing of gputaint.
//
// A batch has a row for each token that is new in this step, whichever request
// it belongs to. Each kernel runs a block for each row, and a thread for each
// feature.

#ifndef SERVER_MODEL_H
#define SERVER_MODEL_H

#include "gpu.h"

#include <cmath>

constexpr int Layers = 2, Width = 16, HeadWidth = 8, Vocabulary = 26;
/// A token attends to this many tokens, itself included.
constexpr int Window = 12;
/// A block of the cache has room for this many tokens.
constexpr int BlockTokens = 4;
constexpr int MaxTokens = 18;

using Vector = float[Width];
using Matrix = Vector[Width];

struct Weights {
  struct Layer {
    Matrix Query, Key, Value, Output, Up, Down;
  };
  Vector Embedding[Vocabulary];
  Layer Of[Layers];
};

struct CacheBlock {
  Vector Keys[Layers][BlockTokens], Values[Layers][BlockTokens];
};

/// A request's prompt, and then its reply.
struct Sequence {
  int Tokens[MaxTokens];
  /// The log-probability of the reply so far.
  float LogProbability;
};

/// What the kernels are told about one token of the batch.
struct Row {
  /// The index of its request's Sequence, and the token's place in that.
  int Slot, Position;
  /// The cache block that gets the token's key and value.
  int Block;
  /// Where its request's blocks start in the block table.
  int Table;
  /// The first position that the token attends to.
  int FirstVisible;
  /// Whether the next token must be sampled, because the prompt has ended.
  bool Samples;
  unsigned Seed;
};

/// What the kernels pass to one another for one row.
struct Activations {
  Vector State, Query;
};

/// All that the model keeps on the device.
struct DeviceState {
  Weights *Model;
  CacheBlock *Cache;
  Sequence *Sequences;
  Activations *Work;
  /// The output of attend(), the only kernel that reads other tokens' data.
  Vector *Attended;
  Row *Rows;
  int *BlockTable;
};

__device__ inline float dot(const float *Left, const float *Right, int Count) {
  float Sum = 0;
#pragma nounroll
  for (int I = 0; I < Count; ++I)
    Sum += Left[I] * Right[I];
  return Sum;
}

/// Returns the factor that gives a vector a root mean square of 1.
__device__ inline float normOf(const Vector &Of) {
  return rsqrtf((dot(Of, Of, Width) / Width) + 1e-6F);
}

/// Adds this thread's element of a product to \p Out, as a GEMM does with a
/// beta of 1. So a new block of the cache must be all zeros.
__device__ inline void addProduct(Vector &Out, const Matrix &By,
                                  const Vector &In, float Scale = 1) {
  Out[threadIdx.x] += Scale * dot(By[threadIdx.x], In, Width);
}

static __global__ void embed(DeviceState On) {
  const Row &R = On.Rows[blockIdx.x];
  int Token = On.Sequences[R.Slot].Tokens[R.Position];
  On.Work[blockIdx.x].State[threadIdx.x] =
      On.Model->Embedding[Token][threadIdx.x] +
      sinf(float(R.Position) / float(threadIdx.x + 1));
}

static __global__ void fillCache(DeviceState On, int Layer) {
  const Row &R = On.Rows[blockIdx.x];
  const Weights::Layer &W = On.Model->Of[Layer];
  Activations &Own = On.Work[blockIdx.x];
  CacheBlock &Block = On.Cache[R.Block];
  int Offset = R.Position % BlockTokens;
  float Norm = normOf(Own.State);
  Own.Query[threadIdx.x] = Norm * dot(W.Query[threadIdx.x], Own.State, Width);
  addProduct(Block.Keys[Layer][Offset], W.Key, Own.State, Norm);
  addProduct(Block.Values[Layer][Offset], W.Value, Own.State, Norm);
}

/// Like most real kernels, this reads more than it needs and masks the rest. A
/// block that has left the window may belong to another request by now.
static __global__ void attend(DeviceState On, int Layer) {
  const Row &R = On.Rows[blockIdx.x];
  const Activations &Own = On.Work[blockIdx.x];
  unsigned Head = threadIdx.x / HeadWidth * HeadWidth;
  // The softmax is made in one pass, and rescaled whenever its maximum grows.
  float Greatest = -1e30F, Total = 0, Sum = 0;
  for (int Position = 0; Position <= R.Position; ++Position) {
    const CacheBlock &Block =
        On.Cache[On.BlockTable[R.Table + (Position / BlockTokens)]];
    int Offset = Position % BlockTokens;
    float Mask = Position >= R.FirstVisible ? 0 : -INFINITY;
    float Score =
        dot(&Own.Query[Head], &Block.Keys[Layer][Offset][Head], HeadWidth);
    Score = (Score / sqrtf(HeadWidth)) + Mask;
    float Before = Greatest;
    Greatest = fmaxf(Greatest, Score);
    float Rescale = expf(Before - Greatest), Weight = expf(Score - Greatest);
    Total = (Total * Rescale) + Weight;
    Sum = (Sum * Rescale) + (Weight * Block.Values[Layer][Offset][threadIdx.x]);
  }
  On.Attended[blockIdx.x][threadIdx.x] = Sum / Total;
}

static __global__ void feedForward(DeviceState On, int Layer) {
  const Weights::Layer &W = On.Model->Of[Layer];
  Activations &Own = On.Work[blockIdx.x];
  __shared__ Vector State, Hidden;
  State[threadIdx.x] = Own.State[threadIdx.x];
  addProduct(State, W.Output, On.Attended[blockIdx.x]);
  __syncthreads();
  Hidden[threadIdx.x] =
      fmaxf(normOf(State) * dot(W.Up[threadIdx.x], State, Width), 0);
  __syncthreads();
  addProduct(State, W.Down, Hidden);
  Own.State[threadIdx.x] = State[threadIdx.x];
}

/// Returns a number between 0 and 1 that looks random.
__host__ __device__ inline float uniform(unsigned Seed) {
  for (int Round = 0; Round < 3; ++Round)
    Seed = (Seed ^ Seed >> 15) * 0x2c1b3c6dU + 1;
  return (float(Seed >> 9) + 0.5F) / (1 << 23);
}

/// Runs one thread for each row. The token with the greatest sum of its logit
/// and Gumbel noise is a fair sample of the softmax.
static __global__ void sample(DeviceState On) {
  const Row &R = On.Rows[blockIdx.x];
  if (!R.Samples)
    return;
  const Vector &State = On.Work[blockIdx.x].State;
  float Norm = normOf(State), Best = -INFINITY, BestLogit = 0, Total = 0;
  int Chosen = 0;
#pragma nounroll
  for (int Token = 0; Token < Vocabulary; ++Token) {
    float Logit = Norm * dot(On.Model->Embedding[Token], State, Width),
          Noisy = Logit - logf(-logf(uniform(R.Seed + Token)));
    Total += expf(Logit);
    if (Noisy > Best)
      Best = Noisy, BestLogit = Logit, Chosen = Token;
  }
  On.Sequences[R.Slot].Tokens[R.Position + 1] = Chosen;
  On.Sequences[R.Slot].LogProbability += BestLogit - logf(Total);
}

/// Submits one step for a batch of \p Rows tokens.
inline void forward(const DeviceState &On, unsigned Rows) {
  embed<<<Rows, Width>>>(On);
  for (int Layer = 0; Layer < Layers; ++Layer) {
    fillCache<<<Rows, Width>>>(On, Layer);
    attend<<<Rows, Width>>>(On, Layer);
    feedForward<<<Rows, Width>>>(On, Layer);
    // gputaint reports findings when the program waits. Waiting here makes it
    // report a crossing before the ones that it causes in the next layer.
    check(GPU(StreamSynchronize)(nullptr));
  }
  sample<<<Rows, 1>>>(On);
  check(GPU(GetLastError)());
}

/// Makes up the weights. The model is not trained, so its replies are
/// gibberish.
inline Weights *loadWeights() {
  std::vector<float> Values(sizeof(Weights) / sizeof(float));
  for (unsigned I = 0; I < Values.size(); ++I)
    Values[I] = uniform(I) - 0.5F;
  auto *OnDevice = allocate<float>(Values.size());
  upload(OnDevice, Values);
  return reinterpret_cast<Weights *>(OnDevice);
}

#endif
