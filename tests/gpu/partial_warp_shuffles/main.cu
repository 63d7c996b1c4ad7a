// A block's sum, whose last step shuffles from lanes that take no part. CUDA leaves that undefined, but NVIDIA's GPUs give 0.
#include <cstdio>

template <class T> __device__ T warp_sum(unsigned lanes, T value) {
    for (int distance = warpSize / 2; distance > 0; distance /= 2) value += __shfl_down_sync(lanes, value, distance);
    return value;
}

template <class T, unsigned threads> __global__ void block_sum(T *result) {
    extern __shared__ double memory[];
    T *of_warp = (T *)memory, sum = warp_sum(~0u, T(threadIdx.x + 1));
    if (threadIdx.x % warpSize == 0) of_warp[threadIdx.x / warpSize] = sum;
    __syncthreads();
    const bool has_part = threadIdx.x < threads / warpSize;
    const unsigned lanes = __ballot_sync(~0u, has_part);
    if (has_part) sum = warp_sum(lanes, of_warp[threadIdx.x]);
    if (threadIdx.x == 0) *result = sum;
}

template <class T, unsigned... threads> void print_sums() {
    T *result;
    cudaMallocManaged(&result, sizeof(T));
    ((block_sum<T, threads><<<1, threads, 32 * sizeof(T)>>>(result), cudaDeviceSynchronize(), printf(" %d", (int)*result)), ...);
    printf("\n");
    cudaFree(result);
}

int main() {
    print_sums<int, 32, 64, 96, 256>();
    print_sums<double, 32, 64, 96, 256>();
}
