// Kernels that are widened on NVIDIA GPUs, on grids large enough for it, with odd sizes and odd addresses.
#include <cstdio>
#include <vector>

__global__ void add(const int *a, const int *b, int *c, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) c[i] = a[i] + b[i];
}

// Lanes part twice, meet with different values, and see the grid's size.
__global__ void branches(const int *a, int *c, int n) {
    int i = (gridDim.x - 1 - blockIdx.x) * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int value = 7;
    if (i % 1000 < 300) {
        value = a[i];
        c[i] = -1;
    }
    c[i] = value + (i % 1000 < 300 ? c[i] : 0);
}

__global__ void stencil(const int *in, int *out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, i = y * width + x;
    if (x > 0 && x < width - 1 && y > 0 && y < height - 1) out[i] = in[i - 1] + 2 * in[i + 1] + 3 * in[i - width] + 4 * in[i + width];
}

__global__ void block_sums(const int *a, int *sums, unsigned *total, int n) {
    __shared__ int partial[128];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    partial[t] = i < n ? a[i] : 0;
    for (int half = blockDim.x / 2; half >= 32; half /= 2) {
        __syncthreads();
        if (t < half) partial[t] += partial[t + half];
    }
    if (t >= 32) return;
    int sum = partial[t];
    for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(~0u, sum, offset);
    if (t == 0) {
        sums[blockIdx.x] = sum;
        atomicAdd(total, sum);
    }
}

// Instances part wherever their data does, and meet again for a load and a store.
__global__ void follows_data(const int *a, int *c, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int value = a[i], steps = 0;
    switch (value % 4) {
    case 0: steps = a[value]; break;
    case 1: c[i] = 5; break;
    case 2: for (; value > 9; value /= 3) steps++;
    }
    c[i] += steps;
}

// With a grid a little too small, some instances go round once more than their neighbours.
__global__ void strides(const int *a, int *c, int n, int terms) {
    int turns = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        int sum = ++turns;
        for (int k = 0; k < terms; k++) sum += a[i + k];
        c[i] = sum;
    }
}

__global__ void reverse_blocks(const int *a, int *c) {
    extern __shared__ int staged[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    staged[threadIdx.x] = a[i];
    __syncthreads();
    c[i] = staged[blockDim.x - 1 - threadIdx.x];
}

// Instances come to the end of the body in different iterations, so they do not agree on the counter.
__host__ __device__ int first_clear_after(int bits, int least, int *last) {
    for (int k = 1;; k++) {
        if (bits >> k & 1) continue;
        *last = k;
        if (k > least) return k;
    }
}
__global__ void skips(const int *a, int *c, int least) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int found = first_clear_after(a[i], least, &c[i]);
    c[i] += 100 * found;
}

// Instances share a counter, and each steps through its own part of shared memory. With 32-bit addresses `ptxas` gets this wrong.
__constant__ double weights[8] = {1, 2, 3, 4, 5, 6, 7, 8};
__global__ void window(const int *a, int *c, int terms) {
    extern __shared__ double tile[];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    tile[t] = tile[t + blockDim.x] = a[i];
    __syncthreads();
    double sum = 0;
    for (int k = 0; k < terms; k++) sum += tile[t + k] * weights[k];
    c[i] = sum;
}

// A loop with two ways in, and a counter that only some of a warp's threads step.
__host__ __device__ int enter_anywhere(int value, int rounds) {
    int k = 0;
    if (value & 1) goto middle;
    for (; k < rounds; k++) {
        value = value * 3 + k;
    middle:
        value = (value ^ 5 * k) % 1000;
    }
    return value + k;
}
__global__ void jumps_in(const int *a, int *c, int rounds) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    c[i] = enter_anywhere(a[i], rounds);
}

constexpr int n = 9000017;
std::vector<int> input(n + 8), output(n + 8);
int *a, *c;

void reset() {
    cudaMemcpy(a, input.data(), input.size() * sizeof(int), cudaMemcpyHostToDevice);
    cudaMemset(c, 0, output.size() * sizeof(int));
}

template <class Expected> void report(const char *name, const int *result, Expected expected) {
    cudaMemcpy(output.data(), result, output.size() * sizeof(int), cudaMemcpyDeviceToHost);
    int wrong = 0;
    for (int i = 0; i < (int)output.size(); i++) wrong += output[i] != expected(i);
    printf("%s: %d wrong, %s\n", name, wrong, cudaGetErrorName(cudaGetLastError()));
    reset();
}

int main() {
    for (size_t i = 0; i < input.size(); i++) input[i] = unsigned(i) * 2654435761u >> 22;
    cudaMalloc(&a, input.size() * sizeof(int));
    cudaMalloc(&c, output.size() * sizeof(int));
    reset();

    for (int block : {256, 97, 1024}) {
        add<<<(n + block - 1) / block, block>>>(a + 1, a + 2, c + 3, n);
        report("misaligned", c, [](int i) { return i >= 3 && i < n + 3 ? input[i - 2] + input[i - 1] : 0; });
    }
    add<<<n / 128 + 1, 128>>>(a, a, a, n);
    report("in place", a, [](int i) { return i < n ? 2 * input[i] : input[i]; });

    branches<<<n / 192 + 2, 192>>>(a, c, n);
    report("branches", c, [](int i) { return i >= n ? 0 : i % 1000 < 300 ? input[i] - 1 : 7; });

    constexpr int width = 1931, height = 1553;
    stencil<<<dim3(width / 32 + 1, height / 8 + 1), dim3(32, 8)>>>(a, c, width, height);
    report("stencil", c, [](int i) {
        int x = i % width, y = i / width;
        bool inside = x > 0 && x < width - 1 && y > 0 && y < height - 1;
        return inside ? input[i - 1] + 2 * input[i + 1] + 3 * input[i - width] + 4 * input[i + width] : 0;
    });

    follows_data<<<n / 64 + 1, 64>>>(a, c, n);
    report("follows data", c, [](int i) {
        int value = input[i], steps = 0;
        for (int rest = value; rest > 9; rest /= 3) steps++;
        int by_case[] = {input[value], 5, steps, 0};
        return i < n ? by_case[value % 4] : 0;
    });

    constexpr int stride = 70001 * 128;
    strides<<<stride / 128, 128>>>(a, c, n, 2);
    report("strides", c, [](int i) { return i < n ? 1 + i / stride + input[i] + input[i + 1] : 0; });

    reverse_blocks<<<n / 97, 97, 97 * sizeof(int)>>>(a, c);
    report("dynamic shared memory", c, [](int i) { return i < n / 97 * 97 ? input[i / 97 * 97 + 96 - i % 97] : 0; });

    constexpr int whole = n / 128 * 128;
    skips<<<whole / 128, 128>>>(a, c, 3);
    report("skips", c, [](int i) { int last; return i < whole ? 101 * first_clear_after(input[i], 3, &last) : 0; });

    jumps_in<<<whole / 128, 128>>>(a, c, 5);
    report("jumps in", c, [](int i) { return i < whole ? enter_anywhere(input[i], 5) : 0; });

    window<<<whole / 128, 128, 256 * sizeof(double)>>>(a, c, 3);
    report("window", c, [](int i) {
        auto at = [&](int k) { return input[i / 128 * 128 + (i + k) % 128]; };
        return i < whole ? at(0) + 2 * at(1) + 3 * at(2) : 0;
    });

    constexpr int blocks = n / 128 + 1;
    std::vector<int> sums(output.size());
    for (int i = 0; i < n; i++) sums[i / 128] += input[i], sums[blocks] += input[i];
    block_sums<<<blocks, 128>>>(a, c, (unsigned *)c + blocks, n);
    report("block sums", c, [&](int i) { return sums[i]; });
    cudaFree(a);
    cudaFree(c);
}
