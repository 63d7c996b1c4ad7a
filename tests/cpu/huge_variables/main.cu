// Device variables may total more than 2 GB. Their stand-ins on the host need `-mcmodel`.
#include <cstdio>

const size_t N = 3ull << 27;
__device__ double first[N], second[N / 4];
__device__ int small = 3;

__global__ void fill() {
  first[N - 1 - threadIdx.x] = small;
  second[threadIdx.x] = small + 1;
}

__global__ void show() { printf("%g %g\n", first[N - 1], second[31]); }

int main() {
  fill<<<1, 32>>>();
  show<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
