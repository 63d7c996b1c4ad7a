// A kernel with somewhat more than 64 registers still runs in blocks of 1,024 threads, with all the shared memory that it asked for.
#include <cstdio>
#include <initializer_list>

constexpr int Held = 66, Threads = 1024, SharedBytes = 50 << 10;

__host__ __device__ unsigned stir(unsigned seed, int rounds) {
    unsigned held[Held], sum = 0;
#pragma unroll
    for (int k = 0; k < Held; k++) held[k] = seed + k;
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int k = 0; k < Held; k++) held[k] = held[k] * 3 ^ held[(k + 1) % Held];
    }
#pragma unroll
    for (int k = 0; k < Held; k++) sum += held[k];
    return sum;
}

__device__ unsigned results[Threads];

__global__ void reversed(int rounds) {
    extern __shared__ unsigned staged[];
    staged[threadIdx.x] = stir(threadIdx.x, rounds);
    __syncthreads();
    results[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

int main() {
    const bool has_room = cudaFuncSetAttribute(reversed, cudaFuncAttributeMaxDynamicSharedMemorySize, SharedBytes) == cudaSuccess;
    cudaGetLastError();
    for (int threads : {256, Threads}) {
        reversed<<<1, threads, has_room ? SharedBytes : sizeof results>>>(5);
        unsigned copy[Threads], wrong = 0;
        cudaMemcpyFromSymbol(copy, results, sizeof copy);
        for (int t = 0; t < threads; t++) wrong += copy[t] != stir(threads - 1 - t, 5);
        printf("%d threads: %u wrong, %s\n", threads, wrong, cudaGetErrorName(cudaGetLastError()));
    }
}
