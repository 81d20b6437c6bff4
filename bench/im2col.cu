// Lays out each zero-padded 3x3 patch of an image as a column, so that a
// convolution becomes a matrix product.

#include "workload.h"

namespace {

constexpr int Window = 3, Padding = 1;

__global__ void im2col(const float *Image, float *Columns, int Channels,
                       int Height, int Width) {
  unsigned Pixel = (blockIdx.x * blockDim.x) + threadIdx.x;
  int Plane = Height * Width;
  if (Pixel >= unsigned(Channels * Plane))
    return;
  int X = int(Pixel) % Width, Y = int(Pixel) / Width % Height,
      Channel = int(Pixel) / Plane;
  for (int Tap = 0; Tap < Window * Window; ++Tap) {
    int FromY = Y + (Tap / Window) - Padding,
        FromX = X + (Tap % Window) - Padding;
    bool Inside = FromY >= 0 && FromY < Height && FromX >= 0 && FromX < Width;
    Columns[(((Channel * Window * Window) + Tap) * Plane) + (Y * Width) + X] =
        Inside ? Image[(Channel * Plane) + (FromY * Width) + FromX] : 0;
  }
}

Data<float> reference(const Data<float> &Image, int Channels, int Height,
                      int Width) {
  Data<float> Columns;
  for (int Channel = 0; Channel < Channels; ++Channel)
    for (int Down = -Padding; Down <= Padding; ++Down)
      for (int Right = -Padding; Right <= Padding; ++Right)
        for (int Y = Down; Y < Height + Down; ++Y)
          for (int X = Right; X < Width + Right; ++X)
            Columns.push_back(
                Y < 0 || X < 0 || Y >= Height || X >= Width
                    ? Shadowed<float>()
                    : Image[(((Channel * Height) + Y) * Width) + X]);
  return Columns;
}

} // namespace

int main(int Count, char **Values) {
  int Channels = 3, Height = 45, Width = 61;
  parseSizes(Count, Values,
             {{"channels", &Channels}, {"height", &Height}, {"width", &Width}});
  size_t Outputs = elementCount({Channels, Height, Width, Window, Window});
  Data<float> Image =
      randomData<float>(elementCount({Channels, Height, Width}), 0, 1);
  Image[Image.size() / 2].Secret = true;

  Buffer<float> In(Image), Out(Outputs);
  launchOrMeasure([&] {
    im2col<<<blocksFor(Image.size(), 256), 256>>>(In.get(), Out.get(), Channels,
                                                  Height, Width);
  });
  return Out.check("im2col", reference(Image, Channels, Height, Width)) ? 0 : 1;
}
