// Prints what TensorFlow's value types and utilities give. It compiles against the real TensorFlow
// too, which wrote probe.txt; tests/interop/test_compat.py keeps that true.

#include "absl/algorithm/container.h"
#include "absl/base/casts.h"
#include "absl/base/internal/endian.h"
#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/strings/substitute.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "absl/time/time.h"
#include "tensorflow/core/framework/bounds_check.h"
#include "tensorflow/core/framework/kernel_shape_util.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/framework/tensor_util.h"
#include "tensorflow/core/lib/core/bits.h"
#include "tensorflow/core/lib/core/coding.h"
#include "tensorflow/core/lib/gtl/map_util.h"
#include "tensorflow/core/lib/hash/hash.h"
#include "tensorflow/core/lib/io/path.h"
#include "tensorflow/core/lib/math/math_util.h"
#include "tensorflow/core/lib/random/simple_philox.h"
#include "tensorflow/core/lib/strings/str_util.h"
#include "tensorflow/core/lib/strings/stringprintf.h"
#include "tensorflow/core/util/bcast.h"
#include "tensorflow/core/util/env_var.h"
#include "tensorflow/core/util/guarded_philox_random.h"
#include "tensorflow/core/util/overflow.h"
#include "tensorflow/core/util/tensor_format.h"

namespace tensorflow {
namespace {

#define SHOW(...) out << #__VA_ARGS__ " = " << (__VA_ARGS__) << '\n'

using Strings = std::vector<std::string>;

template <typename List>
std::string All(const List& list) {
  return "(" + absl::StrJoin(list, "|") + ")";
}

void Shapes(std::ostream& out) {
  TensorShape shape({2, 3});
  SHOW(TensorShape({}).num_elements());
  SHOW(TensorShape({7}));
  SHOW(shape.AddDim(4), shape.InsertDim(1, 5), shape);
  SHOW(shape.AppendShape(TensorShape{6, 7}), shape.set_dim(0, 9), shape);
  SHOW(shape.RemoveDimRange(1, 3), shape.RemoveLastDims(1), shape);
  SHOW(All(shape.dim_sizes()));
  SHOW(shape.AsEigenDSizesWithPadding<4>()[3]);
  SHOW(shape.AddDimWithStatus(-2).ok());
  SHOW(shape.Clear(), TensorShapeUtils::IsScalar(shape));
  SHOW(TensorShapeUtils::MakeShape(std::vector<int32>{4, 0}, &shape).ok() ? shape.DebugString()
                                                                          : "");
  SHOW(TensorShapeUtils::MakeShape(std::vector<int64>{4, -1}, &shape).ok());
  SHOW(TensorShapeUtils::EndsWith({2, 3, 4}, {3, 4}));
  PartialTensorShape partial({-1, 3}), merged;
  SHOW(partial.Concatenate(2));
  SHOW(partial.MergeWith(PartialTensorShape({2, -1}), &merged).IgnoreError(), merged);
  SHOW(partial.IsCompatibleWith(TensorShape({5, 3})));
  SHOW(TensorShapeUtils::MakeShape(std::vector<int64>{4, -1}, &merged).ok() ? merged.DebugString()
                                                                            : "");
  SHOW(GetTensorDim(TensorShape({1, 2, 3, 4}), FORMAT_NCHW, 'H'));
  SHOW(ShapeFromFormat(FORMAT_NCHW, 1, 2, 3, 4));
  int64_t count = 0, before = 0;
  SHOW(GetWindowedOutputSize(10, 3, 2, 4, SAME, &count, &before).IgnoreError(),
       10 * count + before);
  SHOW(GetWindowedOutputSize(10, 3, 1, 4, VALID, &count, &before).IgnoreError(), count);
  for (const BCast::Vec& y : {BCast::Vec{1, 1, 4}, {5, 2, 3, 1}, {}, {2, 3, 4}, {7}}) {
    const BCast cast({2, 3, 4}, y);
    if (!cast.IsValid()) continue;
    out << "BCast " << All(y) << " = " << All(cast.x_reshape()) << All(cast.x_bcast())
        << All(cast.y_reshape()) << All(cast.y_bcast()) << All(cast.result_shape())
        << All(cast.output_shape()) << All(cast.grad_y_reduce_idx()) << '\n';
  }
}

void Tensors(std::ostream& out) {
  Tensor t(DT_INT32, {2, 3, 4}), other;
  std::iota(t.flat<int32>().data(), t.flat<int32>().data() + 24, 0);
  SHOW(t.tensor<int32, 3>()(1, 2, 3));
  SHOW(t.flat_inner_dims<int32>()(4, 1));
  SHOW(t.flat_outer_dims<int32>()(1, 5));
  SHOW(t.flat_inner_outer_dims<int32, 2>(1).dimension(0));
  SHOW(t.shaped<int32, 2>({4, 6})(2, 1));
  SHOW(t.Slice(1, 2).unaligned_flat<int32>()(0));
  SHOW(t.SubSlice(1).shape());
  SHOW(t.tensor_data().size());
  SHOW(other.CopyFrom(t, {5, 5}));
  SHOW(other.CopyFrom(t, {24}) && other.SharesBufferWith(t));
  SHOW(tensor::DeepCopy(t).SharesBufferWith(t));
  SHOW(other.SummarizeValue(3));
  SHOW(Tensor(2.5f).scalar<float>()());
  SHOW(tensor::DeepCopy(Tensor("text")).scalar<tstring>()());
  SHOW(DataTypeString(DataTypeToEnum<Eigen::half>::v()));
  SHOW(DataType_Name(DataType::DT_COMPLEX64));
  SHOW(static_cast<int>(DataTypeToEnum<bfloat16>::value));
  SHOW(DataTypeSize(DT_COMPLEX128));
}

void Numbers(std::ostream& out) {
  SHOW(Hash64("a text of some length"));
  SHOW(Hash64Combine(1, 2));
  SHOW(FastBoundsCheck(-1, int64{5}));
  SHOW(MathUtil::CeilOfRatio(-7, 2));
  SHOW(MathUtil::FloorOfRatio(-7, 2));
  SHOW(Log2Ceiling(9));
  SHOW(NextPowerOfTwo(17));
  SHOW(MultiplyWithoutOverflow(kint64max, 3) < 0);
  GuardedPhiloxRandom guarded;
  guarded.Init(11, 12);
  guarded.ReserveSamples32(9);
  random::PhiloxRandom generator = guarded.ReserveRandomOutputs(4, 256);
  SHOW(generator()[2]);
  SHOW(random::UniformDistribution<random::PhiloxRandom, double>()(&generator)[1]);
  SHOW(random::NormalDistribution<random::PhiloxRandom, float>()(&generator)[3]);
  random::SimplePhilox simple(&generator);
  SHOW(simple.Rand64());
  SHOW(simple.RandFloat());
  SHOW(simple.RandDouble());
  SHOW(simple.Uniform(1000));
  SHOW(simple.Uniform64(1000));
  SHOW(simple.Skewed(20));
}

void Text(std::ostream& out) {
  int32 number = 0;
  int64_t setting = 0;
  string bytes;
  SHOW(strings::StrCat(1, " ", 2.5, " ", int64{-3}, " ", true));
  SHOW(strings::Printf("%04d %s", 7, "x"));
  SHOW(All(str_util::Split("a,b;;c", ",;")));
  SHOW(str_util::Join(std::vector<int>{1, 2}, "-"));
  SHOW(strings::safe_strto32(" 42 ", &number) ? number : -1);
  SHOW(absl::SimpleAtoi("99999999999", &number));
  SHOW(absl::StrCat(absl::Hex(255, absl::kZeroPad4)));
  SHOW(absl::StrFormat("%5.2f|%-3d|%s|%x", 1.5, 2, string("s"), 255));
  SHOW(absl::Substitute("$1 $0 $$", 1, "b"));
  SHOW(absl::CEscape("a\n\x01"));
  SHOW(absl::StrReplaceAll("abcab", {{"ab", "1"}, {"c", "22"}}));
  SHOW(absl::StripAsciiWhitespace(" a b\t"));
  const Strings pieces = absl::StrSplit("a--b----c", "--", absl::SkipEmpty());
  SHOW(All(pieces));
  SHOW(io::JoinPath("a/", "/b", "", "c.txt"));
  SHOW(All(Strings{string(io::Dirname("/a")), string(io::Basename("a/b.c")),
                   string(io::Extension("a.b/c"))}));
  SHOW(core::PutVarint32(&bytes, 300), core::PutFixed32(&bytes, 1), absl::CEscape(bytes));
  StringPiece rest = bytes;
  uint32 decoded = 0;
  SHOW(core::GetVarint32(&rest, &decoded) ? decoded + absl::little_endian::Load32(rest.data()) : 0);
  SHOW(ReadInt64FromEnvVar("PROBE_IS_NOT_SET", 5, &setting).IgnoreError(), setting);
  absl::Time time;
  SHOW(absl::ParseTime("%Y-%m-%dT%H:%M:%E*S%Ez", "2019-05-17T23:56:09.05+01:00", &time, &bytes)
           ? absl::ToUnixMillis(time)
           : 0);
  SHOW(absl::ParseTime("%Y-%m-%d", "2019-02-30", &time, &bytes));
}

void Others(std::ostream& out) {
  SHOW(errors::OutOfRange("k is ", 3).ToString());
  SHOW(absl::IsOutOfRange(absl::Status(absl::StatusCode::kOutOfRange, "")));
  SHOW(absl::StatusOr<int>(absl::InvalidArgumentError("no")).value_or(4));
  absl::flat_hash_map<string, int> map = {{"a", 1}};
  SHOW(map.contains(absl::string_view("a")));
  SHOW(gtl::FindWithDefault(map, "b", 7));
  SHOW(absl::flat_hash_set<std::pair<int, int>>{{1, 2}, {1, 2}}.size());
  std::vector<int> list = {3, 1, 2};
  SHOW(absl::c_sort(list), All(absl::MakeConstSpan(list).subspan(1)));
  SHOW(absl::MakeSpan(&list[0], &list[2]).size());
  SHOW(*absl::StatusOr<double>(absl::StatusOr<int>(3)));
  Strings paths;
  SHOW(Env::Default()->GetMatchingPaths("/dev/nul?", &paths).IgnoreError(), All(paths));
  SHOW(absl::bit_cast<uint32>(1.0f));
  absl::Mutex lock;
  absl::Notification done;
  {
    const absl::MutexLock held(&lock);
    const absl::Cleanup cleanup = [&] { done.Notify(); };
    SHOW(done.HasBeenNotified());
  }
  SHOW(done.HasBeenNotified());
}

class ProbeOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    std::ostringstream out;
    for (const auto part : {Shapes, Tensors, Numbers, Text, Others}) part(out);
    context->set_output(0, Tensor(tstring(out.str())));
  }
};

REGISTER_OP("Probe").Output("report: string");
REGISTER_KERNEL_BUILDER(Name("Probe").Device(DEVICE_CPU), ProbeOp);

}  // namespace
}  // namespace tensorflow
