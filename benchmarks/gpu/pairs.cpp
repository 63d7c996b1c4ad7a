// Times short calls under warploom's runtime and under NVIDIA's, and prints a Markdown table.
//
// A launch's cost drifts by a factor of two within a second, so separate runs cannot be compared. Here the two runtimes
// share a process and a context, and take turns of about a millisecond. The argument is calls.cu as nvcc's shared library.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <vector>

using Work = bool(int times);
extern "C" Work launch, launch_and_wait, round_trip, fortran_launch, fortran_launch_on_arrays, fortran_kernel_loop,
    fortran_large_round_trip, fortran_fetch_section;

struct Task {
  const char *name;
  Work *ours;
  const char *twin;
  int times, turns;
};

static const Task tasks[] = {
    {"a launch", launch, "launch", 200, 300},
    {"a launch and a wait", launch_and_wait, "launch_and_wait", 100, 200},
    {"4 bytes there and back", round_trip, "round_trip", 50, 200},
    {"Fortran: a launch", fortran_launch, "launch", 200, 300},
    {"Fortran: with assumed-shape arrays", fortran_launch_on_arrays, "launch_on_arrays", 200, 300},
    {"Fortran: a `!$cuf` loop", fortran_kernel_loop, "launch_on_arrays", 200, 300},
    {"Fortran: 128 MB there and back", fortran_large_round_trip, "large_round_trip", 1, 12},
    {"Fortran: `host = cube(::3, :, :)`", fortran_fetch_section, "fetch_section", 1, 12},
};

static double microseconds(const Task &task, Work *work) {
  auto start = std::chrono::steady_clock::now();
  if (!work(task.times)) fprintf(stderr, "%s: the result is wrong\n", task.name), exit(1);
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / task.times;
}

static double quartile(std::vector<double> values, int which) {
  std::sort(values.begin(), values.end());
  return values[values.size() * which / 4];
}

int main(int count, char **arguments) {
  void *library = count == 2 ? dlopen(arguments[1], RTLD_NOW | RTLD_DEEPBIND) : nullptr;
  printf("| | warploom, µs | nvcc, µs | speed-up | its quartiles |\n| --- | --: | --: | --: | --: |\n");
  for (const Task &task : tasks) {
    Work *twin = library ? (Work *)dlsym(library, task.twin) : nullptr;
    if (!twin) return fprintf(stderr, "the argument must be a library that has `%s`\n", task.twin), 1;
    microseconds(task, task.ours), microseconds(task, twin);
    std::vector<double> ours, theirs, ratios;
    for (int turn = 0; turn < task.turns; turn++) {
      if (turn % 2) theirs.push_back(microseconds(task, twin));
      ours.push_back(microseconds(task, task.ours));
      if (turn % 2 == 0) theirs.push_back(microseconds(task, twin));
      ratios.push_back(theirs.back() / ours.back());
    }
    printf("| %s | %.2f | %.2f | %.2fx | %.2f to %.2f |\n", task.name, quartile(ours, 2), quartile(theirs, 2), quartile(ratios, 2),
           quartile(ratios, 1), quartile(ratios, 3));
  }
}
