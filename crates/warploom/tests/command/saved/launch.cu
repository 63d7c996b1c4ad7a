// CUDA C++
#define NEGATED(x) \
  (-(x))
__global__ void negate(int *a) { a[threadIdx.x] = NEGATED(a[threadIdx.x]); }
extern "C" void from_cpp(int *a, int n) {
  negate<<<1, n>>>(a);
}
