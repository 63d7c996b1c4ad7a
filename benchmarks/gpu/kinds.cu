// One kernel for each kind of code that a pass of the NVIDIA back end is there for. It builds with warploom and with nvcc.
#include "measure.h"

const int Count = 1 << 25, Side = 2048, Terms = 7;

int datum(long i) { return unsigned(i) * 2654435761u >> 28; }

// A grid too small to hide the time that its loads take.
__global__ void column_sums(const int *__restrict__ x, int *out, int rows, int columns) {
  int sum = 0;
  for (int row = 0; row < rows; row++) sum += x[row * columns + thread_number()];
  out[thread_number()] = sum;
}

// A loop of a few iterations, whose number is not known.
__global__ void short_rows(const int *x, int *out, int terms) {
  int sum = 0;
  for (int k = 0; k < terms; k++) sum += x[x[thread_number() * terms + k]];
  out[thread_number()] = sum;
}

// A grid-stride loop that goes round once.
__global__ void stride_once(const int *x, int *out, int count) {
  for (int i = thread_number(); i < count; i += gridDim.x * blockDim.x) out[i] = 3 * x[i];
}

// A branch on what was loaded.
__global__ void follow_data(const int *x, int *out) {
  const int value = x[thread_number()];
  if (value > 3) out[thread_number()] = value;
}

// Dynamic shared memory, in small blocks.
__global__ void reverse_blocks(const int *x, int *out) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = x[thread_number()];
  __syncthreads();
  out[thread_number()] = staged[blockDim.x - 1 - threadIdx.x];
}

// A chain of comparisons that only counts.
__global__ void tally(const int *__restrict__ x, int *out, int rows, int columns) {
  int ones = 0, twos = 0, threes = 0;
  for (int row = 0; row < rows; row++) {
    const int value = x[row * columns + thread_number()];
    if (value == 1) ones++;
    else if (value == 2) twos++;
    else if (value == 3) threes++;
  }
  out[thread_number()] = ones + 2 * twos + 3 * threes;
}

// Pointers that come in a structure, beside shared memory.
struct Operands {
  const int *x;
  int *out;
};

__global__ void through_structure(Operands operands) {
  __shared__ __align__(16) int tile[4 * Block];
  for (int k = 0; k < 4; k++) tile[4 * threadIdx.x + k] = operands.x[4 * thread_number() + k];
  __syncthreads();
  operands.out[thread_number()] = tile[threadIdx.x] + tile[threadIdx.x + 3 * Block];
}

// A choice between two square roots.
__global__ void either_root(const int *x, int *out, bool inside) {
  float value = x[thread_number()];
  for (int k = 0; k < 32; k++) value = inside ? sqrtf(value + 2) : sqrtf(value) + 2;
  out[thread_number()] = lrintf(value);
}

// A block that fills a short table.
__global__ void short_table(const int *x, int *out) {
  __shared__ int table[256];
  for (int i = threadIdx.x; i < 256; i += blockDim.x) table[i] = x[i];
  __syncthreads();
  out[thread_number()] = table[x[thread_number()]];
}

// Powers of constants.
__global__ void constant_powers(const int *x, int *out) { out[thread_number()] = pow(0.5, 23.0) * x[thread_number()] * pow(4.0, 12.0); }

// A loop that counts bits.
__global__ void count_bits(const int *x, int *out) {
  int count = 0;
  for (unsigned bits = x[thread_number()] * 0x11111111u; bits; bits &= bits - 1) count++;
  out[thread_number()] = count;
}

// A loop that asks for its mode in each iteration.
__global__ void by_mode(const int *x, int *out, int terms, int mode) {
  int sum = 0;
  for (int k = 0; k < terms; k++) {
    const int value = x[k * Side + threadIdx.x];
    if (mode == 1) sum += x[value];
    else sum += value;
  }
  out[thread_number()] = sum;
}

// A remainder that only some iterations need.
__global__ void wrap_some(const int *__restrict__ x, int *out, int terms, int period) {
  int sum = 0;
  for (int k = 0; k < terms; k++) {
    const int value = x[k * Side + threadIdx.x];
    sum += value > 3 ? (value + k) % period : value;
  }
  out[thread_number()] = sum;
}

// A loop that strides by the block, through a row that turns out short.
__global__ void block_stride(const int *x, int *out, int columns) {
  int sum = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) sum += x[i] * x[x[i]];
  out[thread_number()] = sum;
}

// A march through planes with a barrier in each, over arrays that are all `__restrict__`.
__global__ void march(const int *__restrict__ x, int *__restrict__ out, int *__restrict__ last, int planes, int pitch) {
  __shared__ int row[Block];
  out[thread_number()] = 0;
  for (int k = 0; k < planes; k++) {
    const int i = k * pitch + thread_number();
    row[threadIdx.x] = x[i];
    __syncthreads();
    out[thread_number()] += row[threadIdx.x ^ 1];
    last[thread_number()] = k;
    out[thread_number()] += x[i + pitch];
    __syncthreads();
  }
}

// A record that is written, and copied to a list after an atomic update has given its place.
__global__ void append(const int *__restrict__ x, int *__restrict__ records, int *__restrict__ list, int *__restrict__ length) {
  int *record = records + 4 * thread_number();
  for (int k = 0; k < 4; k++) record[k] = x[thread_number()] + k;
  int *entry = list + 4 * (blockIdx.x * blockDim.x + atomicAdd(length + blockIdx.x, 1) % blockDim.x);
  for (int k = 0; k < 4; k++) entry[k] = record[k];
}

// A tile of elements for each thread, with a test of each before and after a long loop.
const int Tile = 32;
__global__ void ranks(const int *__restrict__ x, int *__restrict__ out, int count, int keys) {
  const int first = blockIdx.x * Block * Tile + threadIdx.x;
  int own[Tile], below[Tile] = {};
#pragma unroll
  for (int t = 0; t < Tile; t++) own[t] = first + t * Block < count ? x[first + t * Block] : 0;
  for (int k = 0; k < keys; k++)
#pragma unroll
    for (int t = 0; t < Tile; t++) below[t] += x[k] < own[t];
#pragma unroll
  for (int t = 0; t < Tile; t++)
    if (first + t * Block < count) out[first + t * Block] = below[t];
}

// A wide stencil through planes, with some dozens of loads and no branch.
const int Reach = 12;
__global__ void many_loads(const int *__restrict__ x, const int *__restrict__ y, int *__restrict__ out, int pitch) {
  const int i = thread_number();
  int sum = 0, products = 0;
#pragma unroll
  for (int k = 0; k < 2 * Reach; k++) sum += x[i + k * pitch];
  out[i] = sum;
#pragma unroll
  for (int k = 0; k < 2 * Reach; k++) products += x[i + k * pitch] * y[i + k * pitch];
  out[i + Threads] = products;
}

// A record of three fields for each thread, from two arrays.
__global__ void triples(const int *x, const int *y, int *out) {
  const int i = 3 * thread_number();
  const int a = x[i] + y[i + 1], b = x[i + 1] + y[i + 2], c = x[i + 2] + y[i];
  out[i] = a, out[i + 1] = b, out[i + 2] = c;
}

// The least of a column, and its row, by a comparison that returns one of two references.
struct Entry {
  long value, row;
};
__device__ const Entry &least(const Entry &a, const Entry &b) {
  if (a.value < b.value) return a;
  if (b.value < a.value) return b;
  return a.row < b.row ? a : b;
}
__global__ void least_rows(const int *x, int *out, int rows, int columns) {
  Entry best{x[thread_number()], 0};
  for (int row = 1; row < rows; row++) best = least(best, {x[row * columns + thread_number()], row});
  out[thread_number()] = best.row;
}

// A loop that is left by `break`, from a scope with variables of its own.
__host__ __device__ int steps_to_escape(float step, int most) {
  int steps = 0;
  float at = 0;
  for (int k = 0; k < most; k++) {
    const float next = at + step;
    if (next >= 1000) break;
    at = next, steps++;
  }
  return steps;
}
__global__ void escapes(const int *x, int *out, int most) { out[thread_number()] = steps_to_escape(x[blockIdx.x], most); }

// Records of three words in shared memory, which wider loads can take several at a time.
__global__ void shared_records(const int *x, int *out, int records) {
  __shared__ int tile[3 * Block];
  for (int k = 0; k < 3; k++) tile[k * Block + threadIdx.x] = x[k * Block + threadIdx.x];
  __syncthreads();
  const int own = x[thread_number()];
  int sum = 0;
  for (int k = 0; k < records; k++) sum += (tile[3 * k] ^ own) * tile[3 * k + 1] + tile[3 * k + 2];
  out[thread_number()] = sum;
}

// A vote in each iteration.
__global__ void votes(const int *x, int *out, int rounds) {
  const int own = x[thread_number()];
  int carried = 0;
  for (int k = 0; k < rounds; k++) carried += __any_sync(~0u, own == k);
  out[thread_number()] = carried;
}

// Sums that the host may see too, and whose results nobody waits for.
__global__ void system_sums(const int *x, int *out, int terms) {
  out[thread_number()] = 0;
  for (int k = 0; k < terms; k++) atomicAdd_system(&out[thread_number()], x[k]);
}

// A long chain of choices, whose results are each stored behind a test.
__global__ void sort_rows(const int *x, int *out, int count) {
  const int Length = 16, rows = gridDim.x * blockDim.x;
  int row[Length];
#pragma unroll
  for (int k = 0; k < Length; k++) row[k] = x[k * rows + thread_number()];
#pragma unroll
  for (int round = 0; round < Length; round++) {
#pragma unroll
    for (int k = round % 2; k + 1 < Length; k += 2) {
      const int a = row[k], b = row[k + 1];
      if (a % 8 > b % 8) row[k] = b, row[k + 1] = a;
    }
  }
#pragma unroll
  for (int k = 0; k < Length; k++)
    if (k * rows + thread_number() < count) out[k * rows + thread_number()] = row[k];
}

// A search, in which each load says where the next one goes.
__host__ __device__ int descend(const int *x, unsigned key) {
  int at = 0;
  for (int half = Count / 8; half; half /= 2) at += (key >> x[at + half] & 1) * half;
  return at;
}
__global__ void searches(const int *x, int *out) { out[thread_number()] = descend(x, thread_number() * 2654435761u); }

// A constant table that each thread reads at a place of its own.
__device__ const int Shuffled[16] = {7, 12, 1, 6, 11, 0, 5, 10, 15, 4, 9, 14, 3, 8, 13, 2};
__global__ void own_entries(const int *x, int *out, int rounds) {
  int at = x[thread_number()];
  for (int k = 0; k < rounds; k++) at = Shuffled[at];
  out[thread_number()] = at;
}

int main() {
  std::vector<int> data(Count);
  for (int i = 0; i < Count; i++) data[i] = datum(i);
  const int *x = on_device(data);
  int *out = on_device(data);
  const auto total = [](int count, auto term) {
    int sum = 0;
    for (int k = 0; k < count; k++) sum += term(k);
    return sum;
  };

  measure("small-grid", out, Side, [&] { column_sums<<<Side / Block, Block>>>(x, out, Count / Side, Side); },
          [&](int i, int sum) { return sum == total(Count / Side, [&](int row) { return data[row * Side + i]; }); });
  measure("short-rows", out, Threads, [&] { short_rows<<<Threads / Block, Block>>>(x, out, Terms); },
          [&](int i, int sum) { return sum == total(Terms, [&](int k) { return data[data[i * Terms + k]]; }); });
  measure("stride-once", out, Count, [&] { stride_once<<<Count / Block, Block>>>(x, out, Count); },
          [&](int i, int value) { return value == 3 * data[i]; });
  measure("follow-data", out, Count, [&] { follow_data<<<Count / Block, Block>>>(x, out); },
          [&](int i, int value) { return value == (data[i] > 3 ? data[i] : 3 * data[i]); });
  measure("dynamic-shared", out, Count, [&] { reverse_blocks<<<Count / 64, 64, 64 * sizeof(int)>>>(x, out); },
          [&](int i, int value) { return value == data[i ^ 63]; });

  const int columns = Count / 128;
  const auto counted = [](int value) { return value <= 3 ? value : 0; };
  measure("tally", out, columns, [&] { tally<<<columns / Block, Block>>>(x, out, 128, columns); },
          [&](int i, int sum) { return sum == total(128, [&](int row) { return counted(data[row * columns + i]); }); });
  measure("structure", out, Count / 4, [&] { through_structure<<<Count / 4 / Block, Block>>>({x, out}); }, [&](int i, int sum) {
    const int first = i / Block * 4 * Block + i % Block;
    return sum == data[first] + data[first + 3 * Block];
  });

  measure("either-root", out, Threads, [&] { either_root<<<Threads / Block, Block>>>(x, out, true); },
          [&](int, int value) { return value == 2; });
  measure("short-table", out, Count, [&] { short_table<<<Count / Block, Block>>>(x, out); },
          [&](int i, int value) { return value == data[data[i]]; });
  measure("constant-powers", out, Count, [&] { constant_powers<<<Count / Block, Block>>>(x, out); },
          [&](int i, int value) { return value == 2 * data[i]; });
  measure("count-bits", out, Count, [&] { count_bits<<<Count / Block, Block>>>(x, out); },
          [&](int i, int count) { return count == 8 * __builtin_popcount(data[i]); });

  const auto column = [&](int i, int k) { return data[k * Side + i % Block]; };
  measure("by-mode", out, Threads, [&] { by_mode<<<Threads / Block, Block>>>(x, out, 32, 1); },
          [&](int i, int sum) { return sum == total(32, [&](int k) { return data[column(i, k)]; }); });
  measure("wrap-some", out, Threads, [&] { wrap_some<<<Threads / Block, Block>>>(x, out, 32, Terms); }, [&](int i, int sum) {
    return sum == total(32, [&](int k) { return column(i, k) > 3 ? (column(i, k) + k) % Terms : column(i, k); });
  });
  measure("block-stride", out, Count, [&] { block_stride<<<Count / Block, Block>>>(x, out, Block); },
          [&](int i, int sum) { return sum == data[i % Block] * data[data[i % Block]]; });
  measure("march", out, columns, [&] { march<<<columns / Block, Block>>>(x, out, out + columns, 127, columns); }, [&](int i, int sum) {
    return sum == total(127, [&](int k) { return data[k * columns + (i ^ 1)] + data[(k + 1) * columns + i]; });
  });
  measure("append", out, Threads, [&] { append<<<Threads / 2 / Block, Block>>>(x, out, out + 2 * Threads, out + 4 * Threads); },
          [&](int i, int field) { return field == data[i / 4] + i % 4; });
  measure("ranks", out, Threads, [&] { ranks<<<Threads / Block / Tile, Block>>>(x, out, Threads, 64); },
          [&](int i, int rank) { return rank == total(64, [&](int k) { return data[k] < data[i]; }); });
  measure("many-loads", out, Threads, [&] { many_loads<<<Threads / Block, Block>>>(x, x + Count / 2, out, Side); },
          [&](int i, int sum) { return sum == total(2 * Reach, [&](int k) { return data[i + k * Side]; }); });
  measure("triples", out, 3 * Threads, [&] { triples<<<Threads / Block, Block>>>(x, x + Count / 2, out); },
          [&](int i, int sum) { return sum == data[i] + data[Count / 2 + i / 3 * 3 + (i + 1) % 3]; });
  measure("references", out, columns, [&] { least_rows<<<columns / Block, Block>>>(x, out, 128, columns); }, [&](int i, int row) {
    return !total(128, [&](int k) { return data[k * columns + i] < data[row * columns + i] + (k < row); });
  });

  measure("escapes", out, Threads, [&] { escapes<<<Threads / Block, Block>>>(x, out, 200); },
          [&](int i, int steps) { return steps == steps_to_escape(data[i / Block], 200); });
  measure("shared-records", out, Threads, [&] { shared_records<<<Threads / Block, Block>>>(x, out, 64); }, [&](int i, int sum) {
    return sum == total(64, [&](int k) { return (data[3 * k] ^ data[i]) * data[3 * k + 1] + data[3 * k + 2]; });
  });
  measure("votes", out, Threads, [&] { votes<<<Threads / Block, Block>>>(x, out, 128); }, [&](int i, int carried) {
    return carried == total(128, [&](int k) { return std::count(&data[i / 32 * 32], &data[i / 32 * 32] + 32, k) > 0; });
  });
  measure("system-sums", out, columns, [&] { system_sums<<<columns / Block, Block>>>(x, out, 64); },
          [&](int, int sum) { return sum == total(64, [&](int k) { return data[k]; }); });
  measure("sort-rows", out, Count / 16, [&] { sort_rows<<<Count / 16 / Block, Block>>>(x, out, Count); },
          [&](int i, int first) { return !total(16, [&](int k) { return data[k * (Count / 16) + i] % 8 < first % 8; }); });
  measure("searches", out, Count / 2, [&] { searches<<<Count / 2 / Block, Block>>>(x, out); },
          [&](int i, int at) { return at == descend(data.data(), i * 2654435761u); });
  measure("own-entries", out, Threads, [&] { own_entries<<<Threads / Block, Block>>>(x, out, 17); },
          [&](int i, int at) { return at == (5 * data[i] + 7) % 16; });
}
