// Meets the hardship that its argument names, and ends with status 7.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>
#include <vector>

__global__ void count(int *calls) { atomicAdd(calls, 1); }

__global__ void never_end(volatile int *started) {
  *started = 1;
  while (*started) {}
}

static std::atomic<int> launches;

static void launch_for_ever() {
  for (;;) {
    cudaStream_t stream;
    int *calls;
    if (cudaStreamCreate(&stream) || cudaMalloc(&calls, sizeof *calls)) pause();
    for (int i = 0; i < 50; i++, launches++) count<<<2, 32, 0, stream>>>(calls);
    cudaFree(calls);
    cudaStreamDestroy(stream);
  }
}

static int launch_once() {
  int *calls, seen = 0;
  cudaMalloc(&calls, sizeof seen);
  cudaMemset(calls, 0, sizeof seen);
  count<<<4, 32>>>(calls);
  cudaMemcpy(&seen, calls, sizeof seen, cudaMemcpyDeviceToHost);
  cudaFree(calls);
  return seen;
}

// Each kind of memory runs out, with 256 MiB of address space to spare.
static void exhaust() {
  launch_once();
  unsigned long pages;
  if (fscanf(fopen("/proc/self/statm", "r"), "%lu", &pages) != 1) return;
  rlimit limit{pages * getpagesize() + (256 << 20), RLIM_INFINITY};
  setrlimit(RLIMIT_AS, &limit);
  for (int kind = 0; kind < 4; kind++) {
    std::vector<void *> blocks;
    cudaError_t error = cudaSuccess;
    for (void *block; !error && blocks.size() < 100;) {
      size_t bytes = 16 << 20;
      error = kind == 0   ? cudaMalloc(&block, bytes)
              : kind == 1 ? cudaMallocManaged(&block, bytes)
              : kind == 2 ? cudaMallocAsync(&block, bytes, 0)
                          : cudaMallocHost(&block, bytes);
      if (!error) blocks.push_back(block);
    }
    bool is_last = cudaGetLastError() == error;
    for (void *block : blocks) kind == 3 ? cudaFreeHost(block) : cudaFree(block);
    printf("%s %d %d %d\n", cudaGetErrorName(error), is_last, blocks.size() >= 8, launch_once());
  }
}

int main(int, char **argv) {
  std::string hardship = argv[1];
  if (hardship == "exhausted") exhaust();
  if (hardship == "queued" || hardship == "endless") {
    int *flag;
    cudaMallocHost(&flag, 2 * sizeof *flag);
    flag[0] = 0;
    cudaStream_t streams[8];
    for (auto &stream : streams) cudaStreamCreate(&stream);
    if (hardship == "endless") {
      never_end<<<1, 1, 0, streams[0]>>>(flag);
      while (!*(volatile int *)flag) cudaStreamQuery(streams[0]);
    }
    for (int i = 0; i < 800; i++) count<<<64, 256, 0, streams[i % 8]>>>(flag + 1);
  }
  if (hardship == "threads") {
    for (int i = 0; i < 16; i++) std::thread(launch_for_ever).detach();
    while (launches < 5000) std::this_thread::yield();
  }
  puts("leaving");
  return 7;
}
