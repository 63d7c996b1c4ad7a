// The runtime's own costs. It builds with warploom and with nvcc, and prints lines `NAME MILLISECONDS ok|WRONG`.
// Each figure is the median of several rounds, except those that a process can measure only once.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <vector>
#include <cuda_runtime.h>

__global__ void nothing() {}
__global__ void add(const float *a, const float *b, float *c, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

template <class Work> static double median_milliseconds(int rounds, Work work) {
  std::vector<double> times;
  for (int round = 0; round < rounds; round++) {
    auto start = std::chrono::steady_clock::now();
    work();
    times.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

static void print(const char *name, double milliseconds, bool right) {
  right &= cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess;
  printf("%s %.4f %s\n", name, milliseconds, right ? "ok" : "WRONG");
}

// Nearly all of a start is the driver's, and varies far more than any runtime adds to it. So the two are timed apart.
static void start_up() {
  bool started = false;
  double driver = median_milliseconds(1, [&] {
    void *library = dlopen("libcuda.so.1", RTLD_NOW), *context;
    auto init = (int (*)(unsigned))dlsym(library, "cuInit");
    auto retain = (int (*)(void **, int))dlsym(library, "cuDevicePrimaryCtxRetain");
    started = init && retain && init(0) == 0 && retain(&context, 0) == 0;
  });
  double rest = median_milliseconds(1, [] { nothing<<<1, 1>>>(); cudaDeviceSynchronize(); });
  print("start_up", driver + rest, started);
  print("start_up_beyond_the_driver", rest, started);
}

static void allocations() {
  bool allocated = true;
  double time = median_milliseconds(7, [&] {
    for (int i = 0; i < 100; i++) {
      void *block = nullptr;
      allocated &= cudaMalloc(&block, 4 << 20) == cudaSuccess && block && cudaFree(block) == cudaSuccess;
    }
  });
  print("malloc_and_free_4mb_x100", time, allocated);
}

static void vector_add() {
  const int n = 1 << 26;
  const size_t bytes = n * sizeof(float);
  std::vector<float> a(n), b(n), c(n);
  for (int i = 0; i < n; i++) { a[i] = i % 1021; b[i] = i % 4099; }
  auto whole = [&] {
    float *da, *db, *dc;
    cudaMalloc(&da, bytes); cudaMalloc(&db, bytes); cudaMalloc(&dc, bytes);
    cudaMemcpy(da, a.data(), bytes, cudaMemcpyHostToDevice);
    cudaMemcpy(db, b.data(), bytes, cudaMemcpyHostToDevice);
    add<<<n / 256, 256>>>(da, db, dc, n);
    cudaMemcpy(c.data(), dc, bytes, cudaMemcpyDeviceToHost);
    cudaFree(da); cudaFree(db); cudaFree(dc);
  };
  auto measure = [&](const char *name, int rounds) {
    std::fill(c.begin(), c.end(), -1.0f);
    double time = median_milliseconds(rounds, whole);
    bool right = true;
    for (int i = 0; i < n; i++) right &= c[i] == a[i] + b[i];
    print(name, time, right);
  };
  measure("allocate_copy_add_copy_free_first", 1);
  measure("allocate_copy_add_copy_free", 7);
}

static void copies(const char *up, const char *down, size_t bytes) {
  std::vector<unsigned> from(bytes / 4), to(bytes / 4);
  for (size_t i = 0; i < from.size(); i++) from[i] = i * 2654435761u;
  void *device;
  cudaMalloc(&device, bytes);
  double there = median_milliseconds(11, [&] {
    cudaMemcpy(device, from.data(), bytes, cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
  });
  double back = median_milliseconds(11, [&] { cudaMemcpy(to.data(), device, bytes, cudaMemcpyDeviceToHost); });
  print(up, there, from == to);
  print(down, back, from == to);
  cudaFree(device);
}

int main() {
  start_up();
  allocations();
  vector_add();
  copies("pageable_to_device_128mb", "device_to_pageable_128mb", 128 << 20);
  copies("pageable_to_device_8mb", "device_to_pageable_8mb", 8 << 20);
}
