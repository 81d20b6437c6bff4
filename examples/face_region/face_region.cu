// Marks the face in an image as secret, and follows it through the first
// layers of a network. It draws each layer's taint into an SVG file.
//
//   gputaint-clang++ --emulate -O2 face_region.cu -o face_region
//   ./face_region face_region.svg

#include <gputaint.h>

#include <cstdio>
#include <vector>

namespace {

constexpr int Side = 48, Window = 5;

__global__ void convolve(const float *In, float *Out) {
  int X = int(threadIdx.x), Y = int(blockIdx.x);
  float Sum = 0;
  for (int V = Y - (Window / 2); V <= Y + (Window / 2); ++V)
    for (int U = X - (Window / 2); U <= X + (Window / 2); ++U)
      if (U >= 0 && U < Side && V >= 0 && V < Side)
        Sum += In[(V * Side) + U] * (U < X ? -0.1F : 0.1F);
  Out[(Y * Side) + X] = Sum;
}

__global__ void relu(const float *In, float *Out) {
  unsigned At = (blockIdx.x * Side) + threadIdx.x;
  Out[At] = fmaxf(In[At], 0);
}

__global__ void pool(const float *In, float *Out) {
  const float *Top = In + (2 * ((size_t(blockIdx.x) * Side) + threadIdx.x));
  Out[(blockIdx.x * Side / 2) + threadIdx.x] =
      fmaxf(fmaxf(Top[0], Top[1]), fmaxf(Top[Side], Top[Side + 1]));
}

struct Layer {
  const char *Name;
  int Width;
  float *Values = nullptr;
};

/// Draws which of a layer's values are tainted. The values themselves never
/// leave the device.
void draw(std::FILE *Svg, const Layer &L, int Left) {
  std::vector<unsigned char> Taint(sizeof(float) * L.Width * L.Width);
  gputaint_query(L.Values, Taint.size(), Taint.data());
  std::fprintf(Svg,
               "<g transform='translate(%d 0) scale(3)'><path fill='#d0d7de' "
               "d='M0 0h%dv%dH0'/><path fill='#d1242f' d='",
               Left, L.Width, L.Width);
  int Secret = 0;
  for (int Y = 0; Y < L.Width; ++Y)
    for (int X = 0, Run = 0; X <= L.Width; ++X) {
      bool Tainted = X < L.Width && Taint[sizeof(float) * ((Y * L.Width) + X)];
      if (!Tainted && Run != 0)
        std::fprintf(Svg, "M%d %dh%dv1H%d", X, Y, -Run, X);
      Run = Tainted ? Run + 1 : 0;
      Secret += Tainted;
    }
  std::fprintf(Svg, "'/></g>\n<text x='%d' y='162'>%s: %d secret</text>\n",
               Left, L.Name, Secret);
  std::printf("%s: %d of %d values are secret\n", L.Name, Secret,
              L.Width * L.Width);
}

} // namespace

int main(int Count, char **Arguments) {
  Layer Layers[] = {{"image", Side},
                    {"convolution", Side},
                    {"ReLU", Side},
                    {"pooling", Side / 2}};
  for (Layer &L : Layers)
    cudaMalloc(&L.Values, sizeof(float) * L.Width * L.Width);

  std::vector<float> Image(size_t(Side) * Side, 0.5F);
  for (int Y = 0; Y < Side; ++Y)
    for (int X = 0; X < Side; ++X)
      if ((2 * (X - 20) * (X - 20)) + ((Y - 19) * (Y - 19)) < 150)
        gputaint_mark(&Image[(Y * Side) + X], sizeof(float), "face");
  cudaMemcpy(Layers[0].Values, Image.data(), sizeof(float) * Image.size(),
             cudaMemcpyHostToDevice);

  convolve<<<Side, Side>>>(Layers[0].Values, Layers[1].Values);
  relu<<<Side, Side>>>(Layers[1].Values, Layers[2].Values);
  pool<<<Side / 2, Side / 2>>>(Layers[2].Values, Layers[3].Values);

  std::FILE *Svg = Count == 2 ? std::fopen(Arguments[1], "w") : nullptr;
  if (!Svg) {
    std::fputs("name an SVG file that can be written\n", stderr);
    return 2;
  }
  std::fputs("<svg xmlns='http://www.w3.org/2000/svg' width='680' height='170' "
             "font-family='sans-serif' font-size='13' fill='#768390' "
             "shape-rendering='crispEdges'>\n",
             Svg);
  for (int I = 0; I < 4; ++I)
    draw(Svg, Layers[I], 180 * I);
  std::fputs("</svg>\n", Svg);
  return std::fclose(Svg) == 0 ? 0 : 2;
}
