// Structures that are chosen by reference, through several comparisons, are those that the host chooses.
#include <cstdio>

const int Threads = 64, Count = 1000;

struct Entry {
  float value;
  long place;
};

__host__ __device__ const Entry &least(const Entry &a, const Entry &b) {
  if (a.value < b.value) return a;
  if (b.value < a.value) return b;
  return a.place % 7 < b.place % 7 ? a : b;
}

// With `overwrites`, what a reference names changes after it is chosen.
template <bool overwrites> __host__ __device__ long search(const float *values, int first) {
  Entry best{values[first], first};
  for (int i = first + 1; i < Count; i++) {
    Entry next{values[i], i};
    const Entry &chosen = least(best, next);
    if (overwrites) next.place += Count;
    best = chosen;
  }
  return best.place;
}

__global__ void searches(const float *values, long *places) {
  places[threadIdx.x] = search<false>(values, 15 * threadIdx.x);
  places[Threads + threadIdx.x] = search<true>(values, 15 * threadIdx.x);
}

int main() {
  float *values;
  long *places;
  cudaMallocManaged(&values, Count * sizeof(float));
  cudaMallocManaged(&places, 2 * Threads * sizeof(long));
  for (int i = 0; i < Count; i++) values[i] = i * 2654435761u >> 26;

  searches<<<1, Threads>>>(values, places);
  int wrong = cudaDeviceSynchronize() != cudaSuccess;
  for (int t = 0; t < Threads; t++) wrong += places[t] != search<false>(values, 15 * t) || places[Threads + t] != search<true>(values, 15 * t);
  printf("%d wrong\n", wrong);
}
