// Short calls of the runtime, for pairs.cpp. It is built by warploom and by nvcc.
// Each function does its work `n` times, waits for it, and says whether the result is right.
#include <vector>

static __global__ void count(int *calls) { atomicAdd(calls, 1); }

static __global__ void increment(int *counts, const int *steps, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) counts[i] += steps[i];
}

static int *on_device(size_t size, int value) {
  std::vector<int> values(size, value);
  int *copy;
  cudaMalloc(&copy, size * sizeof(int));
  cudaMemcpy(copy, values.data(), size * sizeof(int), cudaMemcpyHostToDevice);
  return copy;
}

static int fetch(const int *word) {
  int value = 0;
  cudaMemcpy(&value, word, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

extern "C" bool launch(int n) {
  static int *calls = on_device(1, 0), expected;
  for (int i = 0; i < n; i++) count<<<1, 1>>>(calls);
  return fetch(calls) == (expected += n);
}

extern "C" bool launch_and_wait(int n) {
  static int *calls = on_device(1, 0), expected;
  for (int i = 0; i < n; i++) count<<<1, 1>>>(calls), cudaDeviceSynchronize();
  return fetch(calls) == (expected += n);
}

extern "C" bool launch_on_arrays(int n) {
  static int *counts = on_device(32, 0), *steps = on_device(32, 1), expected;
  for (int i = 0; i < n; i++) increment<<<1, 32>>>(counts, steps, 32);
  return fetch(counts + 31) == (expected += n);
}

extern "C" bool round_trip(int n) {
  static int *word = on_device(1, 0);
  bool echoed = true;
  for (int i = 0; i < n; i++) {
    cudaMemcpy(word, &i, sizeof i, cudaMemcpyHostToDevice);
    echoed &= fetch(word) == i;
  }
  return echoed;
}

extern "C" bool large_round_trip(int n) {
  constexpr size_t size = 1 << 25;
  static std::vector<int> host(size);
  static int *device = on_device(size, 0);
  host.back() = n;
  for (int i = 0; i < n; i++) {
    cudaMemcpy(device, host.data(), size * sizeof(int), cudaMemcpyHostToDevice);
    host.back() = 0;
    cudaMemcpy(host.data(), device, size * sizeof(int), cudaMemcpyDeviceToHost);
  }
  return host.back() == n;
}

// Every third element of the rows of a cube. Those pitches do not nest, so it takes a transfer for each place in a row.
extern "C" bool fetch_section(int n) {
  constexpr int side = 128, taken = (side + 2) / 3;
  static std::vector<int> host(taken * side * side);
  static int *cube = on_device(side * side * side, 1);
  host.back() = 0;
  for (int i = 0; i < n; i++) {
    for (int x = 0; x < taken; x++)
      cudaMemcpy2D(&host[x], taken * sizeof(int), cube + 3 * x, side * sizeof(int), sizeof(int), side * side, cudaMemcpyDeviceToHost);
  }
  return host.back() == 1;
}
