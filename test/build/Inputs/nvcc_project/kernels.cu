__global__ void triple(int *Cell) { *Cell *= 3; }

int tripled(int Value) {
  int *Cell = nullptr;
  cudaMalloc(&Cell, sizeof Value);
  cudaMemcpy(Cell, &Value, sizeof Value, cudaMemcpyHostToDevice);
  triple<<<1, 1>>>(Cell);
  cudaMemcpy(&Value, Cell, sizeof Value, cudaMemcpyDeviceToHost);
  return Value;
}
