// A line that ends in the name of a problem must be reported for it, and no other line may be.
#include <cstdio>
#include <cstring>

struct Padded { char tag; double value; };
__device__ int table[8];
__constant__ float weights[4] = {1, 2, 3, 4};

__global__ void bounds(int *global, int n) {
  __shared__ int first[32], second[32];
  extern __shared__ int dynamic[];
  int t = threadIdx.x, local[4] = {};
  first[t] = second[t] = 0;
  __syncthreads();
  local[t % 5] = t;                 // out-of-bounds
  int sum = first[t + 1];           // out-of-bounds
  sum += second[t - 1];             // out-of-bounds
  dynamic[t] = sum;                 // out-of-bounds
  if (t < 9) table[t] = local[n];   // out-of-bounds
  sum += weights[t % 6];            // out-of-bounds
  global[t + 1] = sum;              // out-of-bounds
}

__global__ void unset(const float *global, float *out, int n) {
  __shared__ float staged[32];
  int t = threadIdx.x;
  float sum;
  if (t < 16) staged[t] = 1;
  __syncthreads();
  out[t] = staged[t];               // uninitialized
  out[t] += global[t];              // uninitialized
  if (n) sum = 0;
  out[t] += sum * 2;                // uninitialized
}

__global__ void unset_elements(const float *managed, const int *pinned, float *out, int n) {
  float fixed[2], indexed[4], whole[4] = {};
  fixed[0] = indexed[n] = managed[0] + pinned[0];
  *out = fixed[0] + indexed[1] + whole[n];
  *out += fixed[1] * 2;             // uninitialized
  *out += indexed[n + 1] * 2;       // uninitialized
  *out += managed[n];               // uninitialized
  *out += pinned[n];                // uninitialized
}

__global__ void stale(int *freed, int *host, int **heap) {
  *freed = 1;                       // use-after-free
  *host = 1;                        // host-pointer
  *heap = (int *)malloc(3 * sizeof(int));
  (*heap)[3] = 1;                   // out-of-bounds
  free(*heap);
  **heap = 1;                       // use-after-free
}

__global__ void within_warp(int *out) {
  __shared__ int s[32];
  s[threadIdx.x] = 0;
  __syncwarp();
  s[threadIdx.x] = threadIdx.x + 1; // race
  out[threadIdx.x] = s[threadIdx.x ^ 1]; // race
}

__global__ void between_warps(int *out) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  atomicAdd(&count, 1);             // race
  __syncwarp();
  if (threadIdx.x == 0) *out = count; // race
}

// The flag is atomic, but no fence publishes the data.
__global__ void between_blocks(int *data, int *flag, int *out) {
  if (blockIdx.x == 0) {
    *data = 1;                      // race
    atomicAdd(flag, 1);
  } else {
    while (atomicAdd(flag, 0) == 0) {}
    *out = *data;                   // race
  }
}

__global__ void barriers(int *out) {
  int t = threadIdx.x;
  if (t < 16) out[t] = __shfl_down_sync(~0u, t, 1); // barrier
  if (t % 2) __syncthreads();       // barrier
  else __syncthreads_count(t);      // barrier
}

struct Bits { unsigned low : 3, high : 5; };

__global__ void innocent(Padded *from, Padded *to, Bits *bits, int *flag, double *total, int *lock, int *counter) {
  __shared__ Padded staged[64];
  __shared__ char bytes[64];
  int t = threadIdx.x, i = blockIdx.x * 64 + t, given;
  from[i].tag = 1, from[i].value = i;
  staged[t] = from[i];
  bytes[t] = t;
  bits[i].low = 1;
  __syncthreads();
  Padded copy = staged[63 - t];
  to[i] = copy;
  *flag = 1;
  if (t % 32 == 0) given = bytes[t + 1];
  given = __shfl_sync(~0u, given, 0);
  unsigned long long *word = (unsigned long long *)total, old = *word, assumed;
  do old = atomicCAS(word, assumed = old, __double_as_longlong(__longlong_as_double(old) + given));
  while (old != assumed);
  while (atomicCAS(lock, 0, 1)) {}
  __threadfence();
  ++*counter;
  __threadfence();
  atomicExch(lock, 0);
}

template <class T> static T *fresh(int n) {
  T *memory;
  cudaMalloc(&memory, n * sizeof(T)); // leak
  return memory;
}
template <class T> static T *zeros(int n) {
  T *memory = fresh<T>(n);
  cudaMemset(memory, 0, n * sizeof(T));
  return memory;
}

int main() {
  int host = 0, *freed = fresh<int>(1);
  cudaFree(freed);
  bounds<<<1, 32, 31 * sizeof(int)>>>(fresh<int>(32), 1);
  unset<<<1, 32>>>(fresh<float>(32), fresh<float>(32), 0);
  float *managed;
  int *pinned;
  cudaMallocManaged(&managed, 2 * sizeof(float));
  cudaMallocHost(&pinned, 8 * sizeof(int)); // leak
  *managed = *pinned = 0;
  unset_elements<<<1, 1>>>(managed, pinned, fresh<float>(1), 1);
  cudaFree(managed);
  stale<<<1, 1>>>(freed, &host, fresh<int *>(1));
  within_warp<<<1, 32>>>(fresh<int>(32));
  between_warps<<<1, 64>>>(fresh<int>(1));
  between_blocks<<<2, 1>>>(zeros<int>(1), zeros<int>(1), fresh<int>(1));
  barriers<<<1, 32>>>(fresh<int>(32));
  int *counter = zeros<int>(1);
  innocent<<<4, 64>>>(fresh<Padded>(256), fresh<Padded>(256), fresh<Bits>(256), zeros<int>(1), zeros<double>(1), zeros<int>(1), counter);
  cudaMemcpy(&host, counter, sizeof host, cudaMemcpyDeviceToHost);
  printf("counted %d\n", host);
  barriers<<<1, 2000>>>(nullptr);   // ignored-error
}
