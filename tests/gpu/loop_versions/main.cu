// Loops that get a second version or a reciprocal on NVIDIA's cards give what the same code gives on the host.
#include <climits>
#include <cstdio>
#include <initializer_list>

const int Count = 256;

template <class T> __host__ __device__ unsigned divide_some(const T *values, int first, int count, T divisor) {
  unsigned hash = 0;
  for (int i = first; i < count; i++) {
    const T value = values[i];
    // The least integer has no quotient by -1.
    if (divisor != 0 && (i + first) % 3 && !(value == T(INT_MIN) && divisor == T(-1))) hash = hash * 31 + value / divisor + 7u * (value % divisor);
    hash ^= hash >> 7;
  }
  return hash;
}

template <class T> __global__ void divisions(const T *values, unsigned *out, int count, T divisor) {
  out[threadIdx.x] = divide_some(values, threadIdx.x, count, divisor);
}

// It may leave early, so that two exits need the values of both versions.
__host__ __device__ int walk(const int *values, int *own, int first, int count, int mode, int other) {
  int sum = 0;
  for (int i = first; i < count; i++) {
    if (mode == 1) *own ^= sum;
    if (other > 0 && values[i] % 16 == 5) return -sum;
    sum += values[i] & 255;
  }
  return sum;
}

__global__ void modes(const int *values, int *out, int count, int mode, int other) {
  out[threadIdx.x] = walk(values, out + Count + threadIdx.x, threadIdx.x, count, mode, other);
}

__host__ __device__ int stride(const int *values, int first, int count, int step) {
  int sum = 0;
  for (int i = first; i < count; i += step) sum = sum * 3 % 1001 + (values[i] & 255);
  return sum;
}

__global__ void strides(const int *values, int *out, int count, int step) { out[threadIdx.x] = stride(values, threadIdx.x, count, step); }

// Each thread must see what its neighbour wrote before the barrier, though nothing else may point there.
__global__ void rotate(int *__restrict__ ring, int *__restrict__ sums, int rounds) {
  for (int round = 0; round < rounds; round++) {
    const int next = ring[(threadIdx.x + 1) % Count];
    sums[threadIdx.x] += next;
    __syncthreads();
    ring[threadIdx.x] = next;
    __syncthreads();
  }
}

// The sums may stay in registers, but not the news that one thread of each pair gives the other.
__global__ void pairs(int *__restrict__ news, int *__restrict__ sums, int rounds) {
  for (int round = 1; round <= rounds; round++) {
    if (threadIdx.x % 2 == round % 2) news[threadIdx.x / 2] = round;
    __syncthreads();
    sums[threadIdx.x] += news[threadIdx.x / 2];
    __syncthreads();
  }
}

// The bounds are tested again after the loop.
__global__ void tiles(int *out, int count, int rounds) {
  int own[8];
  for (int t = 0; t < 8; t++) own[t] = int(threadIdx.x) + 32 * t < count ? out[threadIdx.x + 32 * t] : 0;
  for (int round = 0; round < rounds; round++)
    for (int t = 0; t < 8; t++) own[t] = own[t] * 3 + round;
  for (int t = 0; t < 8; t++)
    if (int(threadIdx.x) + 32 * t < count) out[threadIdx.x + 32 * t] = own[t];
}

template <class Expected> int differences(const int *out, Expected expected) {
  int count = cudaDeviceSynchronize() != cudaSuccess;
  for (int i = 0; i < Count; i++) count += out[i] != int(expected(i));
  return count;
}

int main() {
  const int edges[] = {0, 1, -1, 2, -2, 3, 7, -7, 255, 256, 65535, 65537, 1 << 30, (1 << 30) + 1, INT_MAX, INT_MAX - 1, INT_MIN, INT_MIN + 1};
  int *values, *out;
  cudaMallocManaged(&values, Count * sizeof(int));
  cudaMallocManaged(&out, 2 * Count * sizeof(int));
  for (int i = 0; i < Count; i++) values[i] = i % 2 ? edges[i / 2 % 18] : i * 2654435761u;

  int wrong = 0;
  for (int divisor : edges) {
    divisions<<<1, Count>>>(values, (unsigned *)out, Count, divisor);
    wrong += differences(out, [&](int i) { return divide_some(values, i, Count, divisor); });
    divisions<unsigned><<<1, Count>>>((unsigned *)values, (unsigned *)out, Count, divisor);
    wrong += differences(out, [&](int i) { return divide_some<unsigned>((unsigned *)values, i, Count, divisor); });
  }
  printf("divisions: %d wrong\n", wrong);

  wrong = 0;
  for (int choice = 0; choice < 4; choice++) {
    int own[Count] = {};
    for (int i = 0; i < Count; i++) out[Count + i] = 0;
    modes<<<1, Count>>>(values, out, Count - 9, choice % 2, choice / 2);
    wrong += differences(out, [&](int i) { return walk(values, own + i, i, Count - 9, choice % 2, choice / 2); });
    wrong += differences(out + Count, [&](int i) { return own[i]; });
  }
  printf("modes: %d wrong\n", wrong);

  wrong = 0;
  for (int step : {1, 5, 40, 64, 100, 256, 1 << 30}) {
    strides<<<1, Count>>>(values, out, Count, step);
    wrong += differences(out, [&](int i) { return stride(values, i, Count, step); });
  }
  printf("strides: %d wrong\n", wrong);

  for (int i = 0; i < Count; i++) values[i] = i, out[i] = 0;
  rotate<<<1, Count>>>(values, out, 3);
  printf("ring: %d wrong\n", differences(out, [](int i) { return (i + 1) % Count + (i + 2) % Count + (i + 3) % Count; }));

  for (int i = 0; i < Count; i++) out[i] = i;
  pairs<<<1, Count>>>(values, out, 4);
  printf("pairs: %d wrong\n", differences(out, [](int i) { return i + 10; }));

  tiles<<<1, 32>>>(out, 150, 2);
  printf("tiles: %d wrong\n", differences(out, [](int i) { return i < 150 ? 9 * (i + 10) + 1 : i + 10; }));
}
