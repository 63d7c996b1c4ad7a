// Meets the hardship that its argument names, and ends with status 7.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <malloc.h>
#include <string>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>
#include <vector>

__global__ void count(int *calls) { atomicAdd(calls, 1); }

__global__ void say(long long ticks, int number) {
  for (long long start = clock64(); clock64() - start < ticks;) {}
  printf("kernel %d\n", number);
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

// Leaves the process this much address space to spare, and returns its limit.
static size_t confine(size_t spare) {
  launch_once();
  unsigned long pages;
  if (fscanf(fopen("/proc/self/statm", "r"), "%lu", &pages) != 1) exit(1);
  rlimit limit{pages * getpagesize() + spare, RLIM_INFINITY};
  setrlimit(RLIMIT_AS, &limit);
  return limit.rlim_cur;
}

// What `cudaMemGetInfo` calls free can be had, and comes back.
static void measure() {
  const size_t spare = 512 << 20, limit = confine(spare);
  size_t before, after, total;
  void *block;
  cudaMemGetInfo(&before, &total);
  printf("%d %d", total <= limit, before > spare / 2 && before <= spare);
  printf(" %s", cudaGetErrorName(cudaMalloc(&block, before)));
  cudaFree(block);
  cudaMemGetInfo(&after, &total);
  printf(" %d\n", after == before);
}

// Small things run out, so that it is the runtime's own records that find no room.
template <class T> static void crumble(cudaError_t make(T *), cudaError_t destroy(T)) {
  static void *things[1 << 21];
  size_t count = 0;
  cudaError_t error;
  while (!(error = make((T *)&things[count])) && count + 1 < 1 << 21) count++;
  while (count--) destroy((T)things[count]);

  // Not a launch, whose threads might need new stacks.
  char *byte, sent = 42, seen = 0;
  cudaMalloc(&byte, 1);
  cudaMemcpy(byte, &sent, 1, cudaMemcpyHostToDevice);
  cudaMemcpy(&seen, byte, 1, cudaMemcpyDeviceToHost);
  cudaFree(byte);
  printf("%s %d\n", cudaGetErrorName(error), seen);
}

// Each kind of memory runs out.
static void exhaust() {
  // Each worker's own heap would take 64 MB of the limit, whenever it first allocates.
  mallopt(M_ARENA_MAX, 1);
  confine(256 << 20);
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
  if (hardship == "confined") measure();
  if (hardship == "crumbs") {
    // One heap, so that the limit is all there is.
    mallopt(M_ARENA_MAX, 1);
    confine(2 << 20);
    crumble<void *>([](void **block) { return cudaMalloc(block, 1); }, cudaFree);
    crumble(cudaStreamCreate, cudaStreamDestroy);
    crumble<cudaEvent_t>(cudaEventCreate, cudaEventDestroy);
  }
  if (hardship == "unfinished") {
    atexit([] { say<<<1, 1>>>(0, 2); });
    say<<<1, 1>>>(300000000, 1);
  }
  if (hardship == "queued" || hardship == "endless") {
    int *calls;
    cudaMallocHost(&calls, sizeof *calls);
    cudaStream_t streams[8];
    for (auto &stream : streams) cudaStreamCreate(&stream);
    // A host function stands in for a kernel that never ends, since it takes no processor.
    if (hardship == "endless") cudaLaunchHostFunc(streams[0], [](void *) { for (;;) pause(); }, nullptr);
    for (int i = 0; i < 800; i++) count<<<64, 256, 0, streams[i % 8]>>>(calls);
  }
  if (hardship == "threads") {
    for (int i = 0; i < 16; i++) std::thread(launch_for_ever).detach();
    while (launches < 5000) std::this_thread::yield();
  }
  puts("leaving");
  return 7;
}
