// The parts of a build that need no compiler. tests/cli has the builds themselves.

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>

#include "toolchain/compile/cache.h"
#include "toolchain/compile/files.h"
#include "toolchain/compile/prologue.h"
#include "toolchain/compile/request.h"
#include "toolchain/compile/watch.h"

namespace opforge::toolchain {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Not;

class InFolder : public testing::Test {
 protected:
  ~InFolder() override { std::filesystem::remove_all(folder_); }

  std::string Write(const std::string& name, const std::string& text) {
    EXPECT_EQ(WriteFile(folder_ + "/" + name, text), Status());
    return folder_ + "/" + name;
  }

  const std::string folder_ = TemporaryPath(testing::TempDir() + "/");
};

TEST(RequestTest, SendsEachFlagToTheStepsThatReadIt) {
  BuildRequest request;
  ASSERT_EQ(ParseBuildArguments({"a.cc", "-Iinc", "-D", "K=1", "-lm", "b.c", "-fopenmp", "x.a",
                                 "-std=c++20", "-std=c11", "-oout.so", "--jobs=3"},
                                "/sdk", &request),
            Status());
  EXPECT_THAT(request.sources, ElementsAre("a.cc", "b.c"));
  EXPECT_THAT(request.include_folders, ElementsAre("inc", "/sdk"));
  EXPECT_THAT(request.cc_flags, IsSupersetOf({"inc", "K=1", "-fopenmp", "-std=c++20"}));
  EXPECT_THAT(request.c_flags, IsSupersetOf({"inc", "K=1", "-fopenmp", "-std=c11"}));
  EXPECT_THAT(request.link_flags, IsSupersetOf({"m", "-fopenmp", "x.a"}));
  EXPECT_THAT(request.cc_flags, Not(Contains(testing::AnyOf("m", "-std=c11"))));
  EXPECT_THAT(request.c_flags, Not(Contains(HasSubstr("++"))));
  EXPECT_THAT(request.link_flags, Not(Contains("K=1")));
  EXPECT_EQ(request.output, "out.so");
  EXPECT_EQ(request.jobs, 3);
}

TEST(RequestTest, RefusesAnOutputWithAnyEndingThatASourceMayHave) {
  BuildRequest request;
  for (const char* name : {"op.cc", "op.c++", "op.C", "op.cu"}) {
    EXPECT_THAT(ParseBuildArguments({name, "-o", name}, "/sdk", &request).error_message(),
                HasSubstr("named like a source file"));
  }
}

TEST(RequestTest, GivesNvccItsOwnFlagsAndWrapsTheHostCompilers) {
  BuildRequest request;
  ASSERT_EQ(ParseBuildArguments({"a.cu.cc", "-DK", "-Werror", "-lineinfo", "-arch", "sm_86",
                                 "-fsanitize=address,undefined"},
                                "/sdk", &request),
            Status());
  EXPECT_THAT(request.cuda_flags,
              IsSupersetOf({"K", "-Xcompiler=-Werror", "-lineinfo", "-arch=sm_86",
                            "-Xcompiler=-fsanitize=address\\,undefined"}));
  EXPECT_THAT(request.cc_flags, Not(Contains(HasSubstr("sm_86"))));
  EXPECT_THAT(request.link_flags, Not(Contains(HasSubstr("ineinfo"))));
  EXPECT_TRUE(IsCudaSource("a.cu.cc") && IsCudaSource("a.cu"));
  EXPECT_FALSE(IsCudaSource("a.cu/b.cc"));
}

using PrologueTest = InFolder;

TEST_F(PrologueTest, FindsTheHeaderBehindCommentsGuardsAndStandardHeaders) {
  Write("inc/op.h",
        "/* A\n licence */\n#ifndef MY_OP_H_\n#define MY_OP_H_\n#include <vector>\n"
        "#include \"tensorflow/core/framework/op.h\"\n#endif\n");
  const std::string source = Write("a.cc", "#define EIGEN_USE_THREADS  // x\n#include \"op.h\"\n");
  EXPECT_EQ(LeadingHeader(source, {folder_ + "/inc"}), "opforge/tensorflow.h");
  EXPECT_EQ(LeadingHeader(Write("b.cc", "#include <opforge/op.h>\nint x;"), {}), "opforge/op.h");
}

TEST_F(PrologueTest, PassesOverGpuBlocksUnlessAFlagTurnsThemOn) {
  const std::string source = Write("a.cc",
                                   "#if defined(GOOGLE_CUDA) || TENSORFLOW_USE_ROCM\n#ifndef A\n"
                                   "#define EIGEN_USE_GPU\n#else\n#endif\n#endif\n"
                                   "#include <Eigen/Core>\nusing namespace std;\n"
                                   "#include \"tensorflow/core/framework/op.h\"\n");
  EXPECT_EQ(LeadingHeader(source, {}), "opforge/tensorflow.h");
  EXPECT_EQ(LeadingHeader(source, {}, {"-D", "GOOGLE_CUDA=1"}), "");
}

TEST(RequiresTest, AnElseCountsOnlyRightAfterTheMacro) {
  EXPECT_TRUE(HasElseAfterRequires("if (a) OP_REQUIRES_OK(c, F(\"x; y\"));  // Why.\n else G();"));
  EXPECT_FALSE(HasElseAfterRequires("if (a) { OP_REQUIRES_OK(c, F()); } else G();"));
  EXPECT_FALSE(HasElseAfterRequires("OP_REQUIRES_OK(c, F()); if (a) G(); else H();"));
  EXPECT_FALSE(HasElseAfterRequires("OP_REQUIRES_OK(c, F())\n if (a) G(); else H();"));
}

TEST_F(PrologueTest, RefusesWhateverMightChangeTheHeadersMeaning) {
  Write("config.h", "#pragma once\n#define EIGEN_NO_DEBUG\n");
  for (const std::string before :
       {"#define EIGEN_DONT_VECTORIZE", "#include \"config.h\"",
        "#ifndef NDEBUG\n#define NDEBUG\n#endif", "#if 0", "class A;", "#undef NDEBUG",
        "#include <other/library.h>", "#include X", "#if !GOOGLE_CUDA\n#endif",
        "#if GOOGLE_CUDA\n#else\n#define A\n#endif"}) {
    EXPECT_EQ(LeadingHeader(Write("a.cc", before + "\n#include <opforge/op.h>\n"), {}), "")
        << before;
  }
}

class CacheTest : public InFolder {
 protected:
  // Stores an artifact that was made from `input`, and returns its path.
  std::string Store(const std::string& key, const std::string& input, int64_t started) {
    CacheEntry entry(folder_, {key});
    EXPECT_EQ(entry.Claim(), Status());
    EXPECT_EQ(WriteFile(entry.PathOf("new"), std::string(1000, 'x')), Status());
    Artifact artifact;
    const std::string log = Write("log", "r" + input + '\0');
    const auto inputs = ReadWatchLog(log, input, entry.FolderOfEntries(), started);
    EXPECT_EQ(entry.Store({entry.PathOf("new"), ".o", inputs, ""}, &artifact), Status());
    return artifact.path();
  }

  bool Has(const std::string& key) { return CacheEntry(folder_, {key}).Find().has_value(); }
};

TEST_F(CacheTest, FollowsTheContentOfAnInputAndNotItsTime) {
  const std::string input = Write("a.h", "one");
  Store("k", input, Now());
  Write("a.h", "one");
  EXPECT_TRUE(Has("k"));
  Write("a.h", "two");
  EXPECT_FALSE(Has("k"));
}

TEST_F(CacheTest, DoesNotKeepAResultWhoseInputChangedMeanwhile) {
  const int64_t started = Now() - 5'000'000'000;
  Store("k", Write("a.h", "one"), started);
  EXPECT_FALSE(Has("k"));
}

TEST_F(CacheTest, MissesWhenTheOutputOrTheManifestIsDamaged) {
  std::filesystem::resize_file(Store("output", "absent.h", Now()), 10);
  EXPECT_FALSE(Has("output"));
  std::filesystem::resize_file(FolderOf(Store("list", "absent.h", Now())) + "/manifest", 105);
  EXPECT_FALSE(Has("list"));
}

TEST_F(CacheTest, TrimsTheLeastRecentlyUsedButNothingInUse) {
  const auto now = std::filesystem::file_time_type::clock::now();
  for (const int hours : {0, 2, 3}) {
    std::filesystem::last_write_time(FolderOf(Store(StrCat(hours), "absent.h", Now())),
                                     now - std::chrono::hours(hours));
  }
  TrimCache(folder_, 2500);
  EXPECT_FALSE(Has("3"));
  EXPECT_TRUE(Has("2"));
  std::filesystem::remove(folder_ + "/trimmed");
  TrimCache(folder_, 0);
  EXPECT_TRUE(Has("0"));
}

TEST_F(CacheTest, TrimsTheEarlierOutputsOfAnEntryThatStaysInUse) {
  namespace fs = std::filesystem;
  const std::string entry = FolderOf(Store("key", "absent.h", Now()));
  ASSERT_TRUE(WriteFile(entry + "/earlier.o", std::string(5000, 'x')).ok());
  for (const fs::directory_entry& file : fs::directory_iterator(entry))
    fs::last_write_time(file, fs::file_time_type::clock::now() - std::chrono::hours(2));
  ASSERT_TRUE(WriteFile(entry + "/being_linked.o", std::string(5000, 'x')).ok());
  TrimCache(folder_, 1 << 30);
  EXPECT_FALSE(fs::exists(entry + "/earlier.o"));
  EXPECT_TRUE(fs::exists(entry + "/being_linked.o"));
  EXPECT_TRUE(Has("key"));
}

}  // namespace
}  // namespace opforge::toolchain
