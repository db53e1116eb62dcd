#include "toolchain/wrappers/naming.h"

#include <gmock/gmock.h>

#include "toolchain/wrappers/spelling.h"
#include "toolchain/wrappers/text.h"

namespace opforge::toolchain {
namespace {

using ::testing::ElementsAre;

template <typename Def>
std::vector<Def> Named(const std::vector<std::string>& names) {
  std::vector<Def> defs(names.size());
  for (size_t i = 0; i < names.size(); ++i) defs[i].name = names[i];
  return defs;
}

std::vector<std::string> FunctionNames(const char* language, const std::vector<std::string>& ops,
                                       const std::string& prefix = "") {
  host::Library library;
  library.prefix = prefix;
  library.ops = Named<host::OpDef>(ops);
  std::vector<std::string> names;
  for (const Wrapper& wrapper : NameWrappers(library, *FindLanguage(language))) {
    names.push_back(wrapper.name);
  }
  return names;
}

TEST(NamingTest, PythonNamesAreThoseThatTensorFlowGives) {
  EXPECT_THAT(FunctionNames("python", {"MatMul", "Conv2D", "Conv3DBackpropInputV2", "LRNGrad",
                                       "L2Loss", "FFT2D", "TopKV2", "Addons>EmbeddingBag"}),
              ElementsAre("mat_mul", "conv2d", "conv3d_backprop_input_v2", "lrn_grad", "l2_loss",
                          "fft2d", "top_kv2", "addons_embedding_bag"));
}

TEST(NamingTest, EachLanguageHasItsOwnStyleAndKeywords) {
  const std::vector<std::string> ops = {"Demo>RowCenter", "LRNGrad", "NULL", "Switch", "While"};
  EXPECT_THAT(FunctionNames("cc", ops),
              ElementsAre("DemoRowCenter", "LRNGrad", "NULL_", "Switch", "While"));
  EXPECT_THAT(FunctionNames("java", ops),
              ElementsAre("demoRowCenter", "lrnGrad", "null_", "switch_", "while_"));
  EXPECT_THAT(FunctionNames("python", ops),
              ElementsAre("demo_row_center", "lrn_grad", "null", "switch", "while_"));
}

TEST(NamingTest, OpsThatAreSpeltAlikeAllGetAName) {
  EXPECT_THAT(FunctionNames("python", {"Conv2D", "Conv2d", "Conv2d_", "Reload"}),
              ElementsAre("conv2d", "conv2d__", "conv2d_", "reload_"));
  EXPECT_THAT(FunctionNames("go", {"A>B", "AB"}), ElementsAre("AB", "AB_"));
}

TEST(NamingTest, ThePrefixThatALibraryWasLoadedUnderIsLeftOut) {
  EXPECT_THAT(FunctionNames("python", {"v2>ZeroOut"}, "v2"), ElementsAre("zero_out"));
}

TEST(NamingTest, ParametersAvoidKeywordsTheWrappersOwnAndEachOther) {
  host::Library library;
  library.ops = Named<host::OpDef>({"Op"});
  library.ops[0].inputs = Named<host::ArgDef>({"name", "input", "lambda", "scope"});
  library.ops[0].attrs = Named<host::AttrDef>({"name_", "class"});
  library.ops[0].outputs = Named<host::ArgDef>({"in", "attrs"});

  const Wrapper python = NameWrappers(library, *FindLanguage("python"))[0];
  EXPECT_THAT(python.inputs, ElementsAre("name__", "input", "lambda_", "scope"));
  EXPECT_THAT(python.attrs, ElementsAre("name_", "class_"));
  EXPECT_THAT(python.outputs, ElementsAre("in_", "attrs"));
  EXPECT_THAT(NameWrappers(library, *FindLanguage("cc"))[0].inputs,
              ElementsAre("name", "input", "lambda", "scope_"));
}

TEST(TextTest, OnlyWhatCouldUpsetACompilerIsSpeltOut) {
  EXPECT_EQ(Printable("é\t😀\n"), "é\t😀\n");
  EXPECT_EQ(Printable(std::string("\0\r\xff\xc3", 4)), R"(\x00\x0d\xff\xc3)");
  EXPECT_EQ(Printable("\xed\xa0\x80\xc0\xaf"), R"(\xed\xa0\x80\xc0\xaf)");
  EXPECT_EQ(CStringLiteral("\"\\?\?/\n1é"), R"("\"\\?\?/\0121\303\251")");
}

}  // namespace
}  // namespace opforge::toolchain
