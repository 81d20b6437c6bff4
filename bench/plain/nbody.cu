// Computes the gravitational pull of the first few bodies on every body. A body
// is a position and a mass.

#include "../workload.h"

namespace {

constexpr float Softening = 1e-6F;

__global__ void nbody(int Sources, const float4 *Bodies, float4 *Forces) {
  int I = int((blockIdx.x * blockDim.x) + threadIdx.x);
  float4 Own = Bodies[I], Force = {};
  for (int J = 0; J < Sources; ++J) {
    float4 Other = Bodies[J];
    float X = Other.x - Own.x, Y = Other.y - Own.y, Z = Other.z - Own.z;
    float Inverse = rsqrtf((X * X) + (Y * Y) + (Z * Z) + Softening);
    float Pull = Other.w * Inverse * Inverse * Inverse;
    Force.x += X * Pull;
    Force.y += Y * Pull;
    Force.z += Z * Pull;
  }
  Forces[I] = Force;
}

} // namespace

int main() {
  constexpr size_t Count = 10240, Sources = 48;
  Data<float> Input = randomData<float>(4 * Count, 0, 4), Expected(4 * Count);
  Input[4 * (Count / 2)].Secret = true;
  for (size_t Own = 0; Own < 4 * Count; Own += 4)
    for (size_t Other = 0; Other < 4 * Sources; Other += 4) {
      auto Offset = [&](size_t Axis) {
        return Input[Other + Axis] + (Input[Own + Axis] * -1);
      };
      Shadowed<float> Pull = Softening;
      for (size_t Axis = 0; Axis < 3; ++Axis)
        Pull = Pull + (Offset(Axis) * Offset(Axis));
      Pull.Value = std::pow(Pull.Value, -1.5F);
      for (size_t Axis = 0; Axis < 3; ++Axis)
        Expected[Own + Axis] =
            Expected[Own + Axis] + (Offset(Axis) * Pull * Input[Other + 3]);
    }

  Buffer<float> Bodies(Input), Forces(4 * Count);
  launchOrMeasure([&] {
    nbody<<<Count / 256, 256>>>(Sources,
                                reinterpret_cast<const float4 *>(Bodies.get()),
                                reinterpret_cast<float4 *>(Forces.get()));
  });
  return Forces.check("nbody", Expected, 1e-3) ? 0 : 1;
}
