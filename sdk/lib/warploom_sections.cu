// The kernel that moves a Fortran array section of any rank and strides. The runtime launches it, and `Section` mirrors
// the type of that name in warploom-cudart's `fortran::strided::kernel`.

namespace {

// The strides are in bytes.
struct Step { unsigned long long count; long long to, from; };

struct Section {
  char *to;
  const char *from;
  // In one of the parts.
  unsigned long long words;
  int word_bytes, rank;
  // Innermost first.
  Step steps[16];
};

// A thread moves a word from each of this many parts of the outermost step, with one set of divisions.
constexpr int Parts = 4;

template <class Word> __device__ void move(char *to, const char *from, long long to_step, long long from_step, bool (&exists)[Parts]) {
  Word words[Parts];
#pragma unroll
  for (int part = 0; part < Parts; part++)
    if (exists[part]) words[part] = *(const Word *)(from + part * from_step);
#pragma unroll
  for (int part = 0; part < Parts; part++)
    if (exists[part]) *(Word *)(to + part * to_step) = words[part];
}

__global__ void copy_section(const Section section) {
  const unsigned long long threads = (unsigned long long)gridDim.x * blockDim.x;
  const Step outermost = section.steps[section.rank - 1];
  const long long part_count = (outermost.count + Parts - 1) / Parts, to_step = part_count * outermost.to, from_step = part_count * outermost.from;
  for (auto word = (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x; word < section.words; word += threads) {
    char *to = section.to;
    const char *from = section.from;
    auto rest = word;
    for (int d = 0; d + 1 < section.rank; d++) {
      const Step &step = section.steps[d];
      const auto outer = rest / step.count;
      const long long index = rest - outer * step.count;
      to += index * step.to, from += index * step.from, rest = outer;
    }
    to += (long long)rest * outermost.to, from += (long long)rest * outermost.from;
    bool exists[Parts];
#pragma unroll
    for (int part = 0; part < Parts; part++) exists[part] = rest + part * part_count < outermost.count;
    switch (section.word_bytes) {
    case 16: move<uint4>(to, from, to_step, from_step, exists); break;
    case 8: move<unsigned long long>(to, from, to_step, from_step, exists); break;
    case 4: move<unsigned>(to, from, to_step, from_step, exists); break;
    case 2: move<unsigned short>(to, from, to_step, from_step, exists); break;
    default: move<char>(to, from, to_step, from_step, exists);
    }
  }
}

}  // namespace

extern "C" void __warploomOfferSectionKernel(const void *kernel), __warploomWithdrawSectionKernel(const void *kernel);

static const struct Offer {
  Offer() { __warploomOfferSectionKernel((const void *)copy_section); }
  ~Offer() { __warploomWithdrawSectionKernel((const void *)copy_section); }
} offer;
