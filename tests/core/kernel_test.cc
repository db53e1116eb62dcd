// What a kernel can do, and what happens when it goes wrong.

#include <complex>

#include "tests/core/graph_fixture.h"

namespace opforge {
namespace {

using KernelTest = ExecutorFixture;
INSTANTIATE_FOR_EACH_EXECUTOR(KernelTest);

TEST_P(KernelTest, AFaultIsAnErrorThatNamesTheNodeAndTheNextRunWorks) {
  const Output sound = Add("Faulty", {{1, 2}, 0}, {{"fault", ""}});
  for (const auto& [fault, message] : std::vector<std::pair<std::string, std::string>>{
           {"constructor throws", "an exception was thrown: boom"},
           {"constructor throws an int", "an exception was thrown that is not a std::exception"},
           {"Compute throws", "an exception was thrown: boom"},
           {"Compute throws an int", "an exception was thrown that is not a std::exception"},
           {"loop throws", "an exception was thrown: boom"},
           {"loop throws an int", "an exception was thrown that is not a std::exception"},
           {"narrow attr", "attr 'big' is 3000000000, which does not fit in int32"},
           {"attr of another kind", "attr 'fault' is of kind string, but was read as int"},
           {"unknown attr", "there is no attr 'bigg'. Did you mean 'big'?"},
           {"no output", "the kernel did not set output 'y'"},
           {"flat<float>",
            "float elements were asked for, but the tensor int32[2] has another type"},
           {"matrix", "matrix() needs a tensor of rank 2, but this one has shape [2]"},
           {"scalar", "scalar() needs a tensor of rank 0"},
           {"shaped", "shaped() cannot see the shape [2] as [5,5]"},
           {"input 5", "input 5 was asked for, but there are 2"},
           {"output 1", "output 1 was asked for, but there is only 1"},
           {"dim_size 3", "dimension 3 was asked for, but the shape [2] has rank 1"},
           {"slice", "the rows 1 to 9 are not within the shape [2]"},
           {"named dim", "the op's spec has no dimensions"},
           {"not a ref", "input 'x' is not a Ref"},
           {"negative", "output 'y': the shape [2,-3] has a negative size"},
           {"overflow", "output 'y': the shape [1099511627776,1099511627776] is too large"},
           {"huge", "output 'y': the shape [1125899906842624] is too large"},
           {"huge temp", "the shape [1152921504606846976] is too large"},
           {"no shape", "the spec does not give the whole shape of output 'y'"},
           {"twice", "the kernel allocated output 'y' twice"},
           {"wrong type", "output 'y' must have type int32, but the kernel gave it float[2]"},
           {"dropped status", "int32 elements were asked for"},
       }) {
    const Output y = Add("Faulty", {{1, 2}, 0}, {{"fault", fault}});
    EXPECT_TRUE(
        Run({}, {sound, y}).FailsWith(StrCat("Faulty (node \"", y.op().name(), "\"): ", message)));
    EXPECT_TRUE(Run({}, {sound}).Gives({{1, 2}}));
    EXPECT_TRUE(
        OpTest("Faulty", {{"fault", fault}}).Call({{1, 2}, 0}).FailsWith("Faulty: " + message));
  }
}

TEST(KernelSpecTest, AnOutputMustHaveTheShapeThatTheSpecGives) {
  for (bool allocate : {true, false}) {
    EXPECT_TRUE(
        OpTest("BreaksItsSpec", {{"allocate", allocate}})
            .Call({{1, 2}})
            .FailsWith("gave output 'y' the shape [2], but its spec says [N + 1], which is [3]"));
  }
}

TEST(KernelChoiceTest, GoesByTypePriorityLabelAndDevice) {
  EXPECT_TRUE(OpTest("Which").Call({1.f}).Gives({1}));
  EXPECT_TRUE(OpTest("Which").Call({1}).Gives({2}));
  EXPECT_TRUE(OpTest("Which", {{"_kernel", "other"}}).Call({1}).Gives({3}));
  EXPECT_TRUE(OpTest("Which").Call({true}).Gives({5}));
}

TEST(KernelChoiceTest, ListsTheKernelsWhenNoneFits) {
  const OpTest::Result result = OpTest("Which").Call({1.0});
  EXPECT_TRUE(result.FailsWith("there is no kernel for CPU, T = double. The op's kernels are:"));
  EXPECT_TRUE(result.FailsWith("\n  GPU"));
  EXPECT_TRUE(OpTest("Whcih").Call({1.0}).FailsWith("Did you mean 'Which'"));
}

TEST(ArgumentTest, EveryTypeAndAHighRankPassThroughAKernel) {
  Tensor deep(DT_INT32, {1, 2, 1, 2, 1, 2, 1});
  deep.flat<int32>().setConstant(3);
  const std::vector<Literal> literals = {true,
                                         int8{-1},
                                         int16{-2},
                                         -3,
                                         INT64_MIN,
                                         uint8{255},
                                         uint16{2},
                                         3u,
                                         UINT64_MAX,
                                         half(1.5f),
                                         bfloat16(2.5f),
                                         1e-3f,
                                         1e-300,
                                         std::complex<float>(1, 2),
                                         std::complex<double>(3, 4),
                                         Literal({std::string("a\0b", 3), ""}),
                                         deep,
                                         Tensor(DT_FLOAT, {0, 3})};
  std::vector<Tensor> values;
  std::vector<DataType> reversed_types;
  for (const Literal& literal : literals) values.push_back(literal.tensor());
  for (auto value = values.rbegin(); value != values.rend(); ++value)
    reversed_types.push_back(value->dtype());
  EXPECT_TRUE(OpTest("Reversed", {{"Us", reversed_types}})
                  .Call({values})
                  .Gives(std::vector<Tensor>(values.rbegin(), values.rend())));
}

TEST(ArgumentTest, ListsDecideTheirLengthAndType) {
  const OpTest op("SumPairs");
  const std::vector<Tensor> two = {MakeTensor({1, 2}), MakeTensor({3, 4})};
  EXPECT_TRUE(op.Call({two, two}).Gives({{2, 4}, {6, 8}}));
  EXPECT_TRUE(op.Call({two, std::vector<Tensor>(3, two[0])})
                  .FailsWith("input 'b' has length 3, but input 'a' has length 2"));
  EXPECT_TRUE(
      op.Call({two, std::vector<Tensor>{two[0], MakeTensor({1.f, 2.f})}})
          .FailsWith(
              "input 'b[1]' has type float, but input 'a[0]' has type int32, and both must be T"));
  EXPECT_TRUE(op.Call({two, std::vector<Tensor>{two[0], MakeTensor({1})}})
                  .FailsWith("b[1]: dimension 0 is 1, but K is 2 from a[0]"));
  EXPECT_TRUE(op.Call({two[0], two[0]}).FailsWith("'N'"));
  EXPECT_TRUE(op.Call({two}).FailsWith("the op takes 2 inputs (a, b), but was given 1"));
  EXPECT_TRUE(
      OpTest("SumPairs", {{"T", DT_FLOAT}}).Call({two, two}).FailsWith("but attr 'T' is float"));
}

TEST(AttrTest, EveryKindReachesTheKernel) {
  EXPECT_TRUE(OpTest("ShowAttrs").Call({}).Gives({"7 0.5 1 x half [?] text 1+2 2 "}));
  const AttrList attrs = {{"i", -1},
                          {"f", 2},
                          {"b", false},
                          {"s", "y"},
                          {"t", DT_BOOL},
                          {"shape", TensorShape{2, 3}},
                          {"value", MakeTensor("t")},
                          {"ints", std::vector<int>()},
                          {"bools", {true}},
                          {"strings", {"p", "q"}}};
  EXPECT_TRUE(OpTest("ShowAttrs", attrs).Call({}).Gives({"-1 2 0 y bool [2,3] t  1 p+q"}));
}

TEST(AttrTest, ADefaultDoesNotHideAWrongValue) {
  EXPECT_TRUE(OpTest("ShowAttrs", {{"i", "3"}}).Call({}).FailsWith("attr 'i'"));
  EXPECT_TRUE(
      OpTest("ShowAttrs", {{"s", "z"}}).Call({}).FailsWith("not in the list of allowed values"));
  EXPECT_TRUE(
      OpTest("ShowAttrs", {{"i", 1}, {"i", 2}}).Call({}).FailsWith("attr 'i' is given twice"));
}

TEST(AttrTest, AnUnknownOrMissingOneIsNamedWithTheOthers) {
  EXPECT_TRUE(OpTest("Faulty", {{"colour", 1}})
                  .Call({1, 1})
                  .FailsWith("no attr 'colour'. The op's attrs are: fault, big"));
  EXPECT_TRUE(OpTest("Faulty").Call({1, 1}).FailsWith(
      "attr 'fault' has no default, and was not given. The op's attrs are: fault: string;"));
}

TEST_P(KernelTest, WritingThroughAnInputChangesNoFeedConstantOrOtherReader) {
  for (const char* how : {"copy", "cast", "output", "read again", "forward", "rows in parallel"}) {
    SCOPED_TRACE(how);
    const Tensor fed = MakeTensor({1, 2, 3});
    const Output x = Placeholder(DT_INT32), constant = ops::Const(root_, {1, 2, 3});
    const Output first = Add("Scribble", {x}, {{"how", how}});
    const Output second = Add("Scribble", {first}, {{"how", how}});
    const Output third = Add("Scribble", {Add("Identity", {constant})}, {{"how", how}});
    for (int run = 0; run < 3; ++run) {
      EXPECT_TRUE(Run({{x, fed}}, {first, second, third, constant})
                      .Gives({{2, 3, 4}, {3, 4, 5}, {2, 3, 4}, {1, 2, 3}}));
    }
    EXPECT_TRUE(OpTest("Scribble", {{"how", how}}).Call({fed}).Gives({{2, 3, 4}, false}));
    EXPECT_TRUE(TensorIs(fed, {1, 2, 3}));
  }
}

TEST_P(KernelTest, TheLastReaderOfATensorMayWorkInPlace) {
  for (const char* how : {"copy", "forward"}) {
    const Output first = Add("Scribble", {{1, 2}}, {{"how", how}});
    const Operation second = Add("Scribble", {first}, {{"how", how}}).op();
    EXPECT_TRUE(Run({}, {first.op().output(1), second.output(0), second.output(1)})
                    .Gives({false, {3, 4}, true}));
  }
}

TEST_P(KernelTest, AnEarlierResultNeverChanges) {
  for (bool temp : {false, true}) {
    const Output count = Add("KeptCount", {}, {{"temp", temp}});
    const OpTest::Result first = Run({}, {count});
    EXPECT_TRUE(Run({}, {count}).Gives({2}));
    EXPECT_TRUE(first.Gives({1}));
  }
}

TEST(EigenTest, AnExceptionInItsParallelLoopFailsTheCall) {
  EXPECT_TRUE(OpTest("ThrowInEigen").Call({}).FailsWith("halfway"));
}

TEST(EigenTest, ItsDeviceWorksAloneAndInsideAParallelLoop) {
  Tensor x(DT_FLOAT, {8, 1 << 18});
  std::fill_n(x.flat<float>().data(), x.NumElements(), 2.f);
  for (bool nested : {false, true}) {
    const OpTest::Result result = OpTest("RowsPlusOne", {{"nested", nested}}).Call({x});
    ASSERT_EQ(result.status, OkStatus());
    const auto y = result.outputs[0].flat<float>();
    EXPECT_EQ(std::count(y.begin(), y.end(), 3.f), x.NumElements());
  }
}

TEST(OpTestTest, FailsWhenTheResultDiffers) {
  const OpTest::Result result = OpTest("Identity").Call({{1.f, 2.f}});
  EXPECT_TRUE(result.Gives({{1.f, 2.001f}}, 1e-3));
  EXPECT_STREQ(result.Gives({{1.f, 3.f}}).message(), "output 0: element 1 is 2, not 3");
  EXPECT_STREQ(result.Gives({{1, 2}}).message(), "output 0: it is float[2], not int32[2]");
  EXPECT_FALSE(result.Gives({}));
  EXPECT_FALSE(result.FailsWith(""));
  EXPECT_FALSE(OpTest("Identity").Infer({{DT_FLOAT, {2}}}).Gives({"[3]"}));
}

}  // namespace
}  // namespace opforge
