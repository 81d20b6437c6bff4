// Finds the maximum of each 3x3 window, at a stride of 2, and its index. The
// index is tainted only through control flow.

#include "workload.h"

#include <algorithm>

namespace {

constexpr int Window = 3, Stride = 2;

__host__ __device__ int pooled(int Size) {
  return (Size + Stride - 1) / Stride;
}

__global__ void maxPool(const float *Image, float *Maxima, int *Places,
                        int Channels, int Height, int Width) {
  unsigned Output = (blockIdx.x * blockDim.x) + threadIdx.x;
  int Rows = pooled(Height), Columns = pooled(Width);
  if (Output >= unsigned(Channels * Rows * Columns))
    return;
  int Left = int(Output) % Columns * Stride,
      Top = int(Output) / Columns % Rows * Stride;
  int Plane = int(Output) / (Rows * Columns) * Height * Width;
  float Best = -INFINITY;
  int Place = -1;
  for (int Y = Top; Y < min(Top + Window, Height); ++Y)
    for (int X = Left; X < min(Left + Window, Width); ++X)
      if (Image[Plane + (Y * Width) + X] > Best) {
        Place = (Y * Width) + X;
        Best = Image[Plane + Place];
      }
  Maxima[Output] = Best;
  Places[Output] = Place;
}

/// The CPU reference. Every element of a window takes part in choosing its
/// maximum, so any secret one taints both results.
void reference(const Shadowed<float> *Plane, int Height, int Width,
               Data<float> &Maxima, Data<int> &Places) {
  for (int Top = 0; Top < Height; Top += Stride)
    for (int Left = 0; Left < Width; Left += Stride) {
      Shadowed<int> Place((Top * Width) + Left);
      for (int Y = Top; Y < std::min(Top + Window, Height); ++Y)
        for (int At = (Y * Width) + Left;
             At < (Y * Width) + std::min(Left + Window, Width); ++At)
          Place = {Plane[At].Value > Plane[Place.Value].Value ? At
                                                              : Place.Value,
                   Place.Secret || Plane[At].Secret};
      Maxima.emplace_back(Plane[Place.Value].Value, Place.Secret);
      Places.push_back(Place);
    }
}

} // namespace

int main(int Count, char **Values) {
  int Channels = 3, Height = 45, Width = 61;
  parseSizes(Count, Values,
             {{"channels", &Channels}, {"height", &Height}, {"width", &Width}});
  Data<float> Image =
      randomData<float>(elementCount({Channels, Height, Width}), -1, 1);
  Image[Image.size() / 2].Secret = true;
  Data<float> Maxima;
  Data<int> Places;
  for (size_t First = 0; First < Image.size(); First += size_t(Height) * Width)
    reference(&Image[First], Height, Width, Maxima, Places);

  Buffer<float> In(Image), Out(Maxima.size());
  Buffer<int> Where(Places.size());
  launchOrMeasure([&] {
    maxPool<<<blocksFor(Maxima.size(), 256), 256>>>(
        In.get(), Out.get(), Where.get(), Channels, Height, Width);
  });
  bool Good = Out.check("maxpool", Maxima);
  return Where.check("maxpool index", Places) && Good ? 0 : 1;
}
