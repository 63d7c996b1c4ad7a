// The kernel that moves a Fortran array section of any rank and strides. The runtime launches it, and `Section` mirrors
// the type of that name in warploom-cudart's `fortran::strided::kernel`.

namespace {

// The strides are in bytes.
struct Step { unsigned long long count; long long to, from; };

struct Section {
  char *to;
  const char *from;
  // The product of the steps' counts.
  unsigned long long words;
  int word_bytes, rank;
  // Innermost first.
  Step steps[16];
};

template <class Word> __device__ void move(char *to, const char *from) { *(Word *)to = *(const Word *)from; }

__global__ void copy_section(const Section section) {
  const unsigned long long threads = (unsigned long long)gridDim.x * blockDim.x;
  for (auto word = (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x; word < section.words; word += threads) {
    long long to = 0, from = 0;
    auto rest = word;
    for (int d = 0; d < section.rank; d++) {
      const Step &step = section.steps[d];
      const auto outer = d + 1 < section.rank ? rest / step.count : 0;
      const long long index = rest - outer * step.count;
      to += index * step.to, from += index * step.from, rest = outer;
    }
    switch (section.word_bytes) {
    case 16: move<uint4>(section.to + to, section.from + from); break;
    case 8: move<unsigned long long>(section.to + to, section.from + from); break;
    case 4: move<unsigned>(section.to + to, section.from + from); break;
    case 2: move<unsigned short>(section.to + to, section.from + from); break;
    default: move<char>(section.to + to, section.from + from);
    }
  }
}

}  // namespace

extern "C" void __warploomOfferSectionKernel(const void *kernel), __warploomWithdrawSectionKernel(const void *kernel);

static const struct Offer {
  Offer() { __warploomOfferSectionKernel((const void *)copy_section); }
  ~Offer() { __warploomWithdrawSectionKernel((const void *)copy_section); }
} offer;
