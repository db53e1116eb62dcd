// Random tensors. The stream, and the way that it is shared out among elements and calls, are those
// of TensorFlow on the CPU, so the same seeds give the same values in both.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstring>

#include "opforge/op.h"
#include "opforge/random.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/element_types.h"
#include "plugins/standard/walk.h"

namespace opforge::standard {
namespace {

// The words of the stream that are set aside for each element where draws may be rejected. A call
// sets aside as many blocks for each.
constexpr int64_t kReserved = 256;

// In [0, 1), from as many random bits as T's fraction has.
template <typename T>
Computed<T> DrawUniform(Philox* stream) {
  uint64_t bits = stream->Next();
  if (std::is_same_v<T, double>) bits = bits << 32 | stream->Next();
  constexpr int kBits = std::is_same_v<T, double>  ? 52
                        : std::is_same_v<T, float> ? 23
                        : std::is_same_v<T, half>  ? 10
                                                   : 7;
  constexpr int64_t kOne = int64_t{1} << kBits;
  return static_cast<Computed<T>>(static_cast<int64_t>(bits & (kOne - 1))) / kOne;
}

// Two standard normal values, by Box and Muller's method.
template <typename Real>
std::array<Real, 2> DrawNormals(Philox* stream) {
  const Real radius = std::sqrt(-2 * std::log(std::max<Real>(DrawUniform<Real>(stream), 1e-7)));
  const auto angle = static_cast<Real>(2 * M_PI * DrawUniform<Real>(stream));
  return {radius * std::sin(angle), radius * std::cos(angle)};
}

// A distribution fills a group of elements: as many as one block of the stream has bits for.
template <typename T>
constexpr int kGroup = Philox::kBlockWords * sizeof(uint32_t) / sizeof(Computed<T>);

struct Uniform {
  static constexpr int64_t kCycles = 60;
  static constexpr bool kRejects = false;
  template <typename T>
  static void Draw(Philox* stream, T* group) {
    for (int i = 0; i < kGroup<T>; ++i) group[i] = DrawUniform<T>(stream);
  }
};

template <bool kTruncated>
struct Normal {
  static constexpr int64_t kCycles = 200;
  static constexpr bool kRejects = kTruncated;
  template <typename T>
  static void Draw(Philox* stream, T* group) {
    for (int filled = 0; filled < kGroup<T>;) {
      for (auto value : DrawNormals<Computed<T>>(stream)) {
        if (filled < kGroup<T> && (!kTruncated || std::fabs(value) < 2)) group[filled++] = value;
      }
    }
  }
};

template <typename Distribution>
class RandomOp : public OpKernel {
 public:
  explicit RandomOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("seed", &seeds_[0]));
    OP_REQUIRES_OK(context, context->GetAttr("seed2", &seeds_[1]));
  }

  void Compute(OpKernelContext* context) override {
    TensorShape shape;
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, ReadShape("shape", context->input(0), &shape));
    OP_REQUIRES_OK(context, context->allocate_output(0, shape, &output));
    // Seeds that were drawn only once would be shared by the children of a process that forks.
    Seeds seeds = seeds_;
    const bool is_seeded = seeds[0] != 0 || seeds[1] != 0;
    OP_REQUIRES(context, is_seeded || getentropy(seeds.data(), sizeof(seeds)) == 0,
                errors::Unavailable("the system gave no random seed: set the attr 'seed'"));
    Floats::Visit(output->dtype(), [&](auto zero) {
      Fill(context, seeds, output->flat<decltype(zero)>().data(), output->NumElements());
    });
  }

 private:
  using Seeds = std::array<int64_t, 2>;

  template <typename T>
  void Fill(OpKernelContext* context, Seeds seeds, T* values, int64_t count) {
    constexpr int64_t kSize = kGroup<T>;
    constexpr int64_t kBlocks =
        Distribution::kRejects ? kSize * kReserved / Philox::kBlockWords : 1;
    const uint64_t first_block = next_block_.fetch_add(count * kReserved);
    context->ParallelFor(
        DivideUp(count, kSize), Distribution::kCycles, [&](int64_t begin, int64_t end) {
          for (int64_t index = begin; index < end; ++index) {
            Philox stream(seeds[0], seeds[1], first_block + index * kBlocks);
            T group[kSize];
            Distribution::Draw(&stream, group);
            std::copy_n(group, std::min(kSize, count - index * kSize), values + index * kSize);
          }
        });
  }

  Seeds seeds_ = {};
  std::atomic<uint64_t> next_block_ = 0;
};

#define OPFORGE_REGISTER_RANDOM(op, Distribution, summary)                                         \
  REGISTER_KERNEL_BUILDER(Name(op).Device(DEVICE_CPU).WritesAllOutputs(), RandomOp<Distribution>); \
  REGISTER_OP(op)                                                                                  \
      .Input("shape: T")                                                                           \
      .Output("output: dtype")                                                                     \
      .Attr("seed: int = 0")                                                                       \
      .Attr("seed2: int = 0")                                                                      \
      .Attr(Floats::Attr("dtype"))                                                                 \
      .Attr("T: {int32, int64}")                                                                   \
      .SetIsStateful()                                                                             \
      .SetShapeFn(shape_inference::RandomShape)                                                    \
      .Doc(summary                                                                                 \
           "\n\nEach run of a node draws new values, and a new session starts it again.\n"         \
           "\nseed: With `seed2`, chooses the values. If both are 0, the system chooses.")

OPFORGE_REGISTER_RANDOM("RandomUniform", Uniform, "Draws values uniformly from [0, 1).");
OPFORGE_REGISTER_RANDOM("RandomStandardNormal", Normal<false>,
                        "Draws values from the normal distribution with mean 0 and deviation 1.");
OPFORGE_REGISTER_RANDOM("TruncatedNormal", Normal<true>,
                        "Draws standard normal values, leaving out those beyond -2 and 2.");

// Its namespace keeps it from taking a name that a plugin has.
REGISTER_OP("OpForge>DrawSeed")
    .Output("seed: int32[2]")
    .SetIsRandom()
    .SetIsStateful()
    .Doc("Draws a seed. A graph adds one such node for each node of a random op.");

class DrawSeedOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    const uint64_t seed = context->random_seed();
    std::memcpy(output->data(), &seed, sizeof(seed));
  }
};

REGISTER_KERNEL_BUILDER(Name("OpForge>DrawSeed").Device(DEVICE_CPU).WritesAllOutputs(), DrawSeedOp);

}  // namespace
}  // namespace opforge::standard
