// Atomic updates may wait on the CPU, to be combined. No thread may be able to tell.
#include <cstdio>

const int N = 1 << 16;

// More addresses than can wait at once, of two kinds.
__global__ void scatter(const int *keys, int *counts, float *sums) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < N; i += blockDim.x * gridDim.x) {
    atomicAdd(&counts[keys[i] % 9001], 1);
    atomicAdd(&sums[keys[i] % 7], 0.5f);
  }
}

// `same` is `cells` under another name.
__global__ void read_back(const int *keys, int *cells, int *same, int *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, seen = 0;
  for (int round = 0; round < 3; round++) {
    atomicAdd(&cells[keys[i]], 2);
    seen += same[keys[i]];
    atomicMax(&cells[keys[i]], 3);
  }
  same[keys[i]] += 100;
  out[i] = seen;
}

// One thread's sums are rounded one after another, so these ones are lost.
__global__ void rounding(const int *keys, float *sums, int rounds) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int round = 0; round < rounds; round++) atomicAdd(&sums[keys[i]], 1.0f);
}

// A thread that has returned counts as having reached the barrier.
__global__ void leave_first(int *counts, int *out) {
  if (threadIdx.x >= 32) {
    atomicAdd(&counts[blockIdx.x], 1);
    return;
  }
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] = counts[blockIdx.x];
}

template <class T, class Value> static T *filled(Value value) {
  T *memory;
  cudaMallocManaged(&memory, N * sizeof(T));
  for (int i = 0; i < N; i++) memory[i] = value(i);
  return memory;
}

template <class Holds> static void report(const char *name, int count, Holds holds) {
  cudaDeviceSynchronize();
  int wrong = 0;
  for (int i = 0; i < count; i++) wrong += !holds(i);
  printf("%s: %d wrong\n", name, wrong);
}

int main() {
  auto zero = [](int) { return 0; };
  auto share = [](int key, int modulus) { return N / modulus + (key < N % modulus); };
  int *keys = filled<int>([](int i) { return i * 4099 % N; }), *counts = filled<int>(zero), *out = filled<int>(zero);
  float *sums = filled<float>(zero);
  scatter<<<24, 128>>>(keys, counts, sums);
  report("counts", 9001, [&](int i) { return counts[i] == share(i, 9001); });
  report("sums", 7, [&](int i) { return sums[i] == 0.5f * share(i, 7); });

  int *cells = filled<int>(zero);
  read_back<<<N / 256, 256>>>(keys, cells, cells, out);
  report("read back", N, [&](int i) { return out[i] == 2 + 5 + 7 && cells[i] == 107; });

  float *large = filled<float>([](int) { return 1 << 24; });
  rounding<<<N / 256, 256>>>(keys, large, 8);
  report("rounding", N, [&](int i) { return large[i] == 1 << 24; });

  leave_first<<<16, 96>>>(filled<int>(zero), out);
  report("after a barrier", 16, [&](int i) { return out[i] == 64; });
}
