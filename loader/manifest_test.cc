#include "loader/manifest.h"

#include <cstddef>
#include <vector>

#include "framework/host/spec/testing/matchers.h"
#include "framework/host/spec/testing/statements.h"

namespace opforge::host {
namespace {

// A sound manifest, for each test to spoil.
class ManifestTest : public testing::Test {
 protected:
  ManifestTest() { kernel_.compute = ComputeNothing; }

  Status Read(const std::string& prefix = "") {
    library_ = Library();
    library_.prefix = prefix;
    return ReadManifest(&manifest_, &library_);
  }

  std::vector<OF_Clause> clauses_ = {Clause(OF_CLAUSE_DEVICE, "CPU")};
  OF_OpDecl op_ = Declaration<OF_OpDecl>("B", {});
  OF_KernelDecl kernel_ = Declaration<OF_KernelDecl>("B", clauses_);
  OF_GradientDecl gradient_ = Declaration<OF_GradientDecl>("Foreign", {});
  OF_Manifest manifest_ = {
      sizeof(OF_Manifest), 1, &op_, &kernel_, &gradient_, nullptr, nullptr, nullptr, nullptr};
  Library library_;
};

TEST_F(ManifestTest, APrefixRenamesOnlyTheLibrarysOwnOps) {
  const auto second = Declaration<OF_OpDecl>("A", {});
  op_.next = &second;
  ASSERT_TRUE(Succeeds(Read("v2")));
  EXPECT_EQ(StrJoin(library_.ops, " ", [](const OpDef& op) { return op.name; }), "v2>A v2>B");
  EXPECT_EQ(library_.kernels.at(0).op, "v2>B");
  EXPECT_EQ(library_.gradients.at(0).op, "Foreign");
}

TEST_F(ManifestTest, AFunctionGivesKernelsOnlyForTheBodiesThatItHas) {
  const std::vector<OF_Clause> specs = {Clause(OF_CLAUSE_INPUT, "x: float[...]"),
                                        Clause(OF_CLAUSE_OUTPUT, "y: float[...]")};
  const OF_FunctionParameter parameters[] = {{OF_INVALID, 0, 0},
                                             {OF_INVALID, 0, OF_PARAMETER_OUTPUT}};
  const auto run = [](const OF_FunctionFrame*) -> OF_Status* { return nullptr; };
  const OF_FunctionBody bodies[] = {
      {OF_FLOAT, 0, 0, run}, {OF_FLOAT, 1, 0, run}, {OF_FLOAT, 0, 1, nullptr}};
  auto function = Declaration<OF_FunctionDecl>("B", clauses_);
  function.num_parameters = 2, function.parameters = parameters;
  function.num_bodies = 3, function.bodies = bodies;
  op_ = Declaration<OF_OpDecl>("B", specs);
  manifest_.kernels = nullptr;
  manifest_.functions = &function;
  ASSERT_TRUE(Succeeds(Read("v2")));
  EXPECT_EQ(StrJoin(library_.kernels, " ", [](const KernelDef& kernel) { return kernel.op; }),
            "v2>B v2>BTangent");
  EXPECT_EQ(library_.tangents.at(0).op, "v2>B");

  function.bodies = nullptr;
  EXPECT_TRUE(FailsWith(Read(), {"the bodies of a function must each be an array"}));
  function.num_bodies = 0, function.num_parameters = -1;
  EXPECT_TRUE(FailsWith(Read(), {"the bodies of a function must each be an array"}));
}

TEST_F(ManifestTest, ANewerLevelIsRefusedWithBothLevels) {
  manifest_.abi_level = 99;
  EXPECT_TRUE(FailsWith(Read(), {"needs ABI level 99", StrCat("offers level ", OF_ABI_LEVEL)}));
}

TEST_F(ManifestTest, FieldsPastAStructsSizeReadAsZero) {
  manifest_.struct_size = offsetof(OF_Manifest, gradients) + 4;
  kernel_.struct_size = offsetof(OF_KernelDecl, user);
  kernel_.user = this;
  ASSERT_TRUE(Succeeds(Read()));
  EXPECT_TRUE(library_.gradients.empty());
  EXPECT_EQ(library_.kernels.at(0).decl.user, nullptr);
}

TEST_F(ManifestTest, ALongerStructIsReadAsFarAsItIsKnown) {
  struct {
    OF_OpDecl known;
    int64_t later_field;
  } longer = {op_, 1};
  longer.known.struct_size = sizeof(longer);
  manifest_.ops = &longer.known;
  ASSERT_TRUE(Succeeds(Read()));
  EXPECT_EQ(library_.ops.at(0).name, "B");
}

TEST_F(ManifestTest, APluginsOwnFailureIsPassedOn) {
  const OF_Status failure = {sizeof(OF_Status), OF_UNAVAILABLE, OF_LITERAL("no licence"), nullptr};
  manifest_.failure = &failure;
  EXPECT_TRUE(FailsWith(Read(), {"no licence"}));
  EXPECT_EQ(Read().code(), error::UNAVAILABLE);
}

TEST_F(ManifestTest, EachMalformationIsNamed) {
  const auto read_with = [&](auto& field, auto value) {
    const auto sound = field;
    field = value;
    Status status = Read();
    field = sound;
    return status;
  };
  EXPECT_TRUE(FailsWith(ReadManifest(nullptr, &library_), {"null"}));
  EXPECT_TRUE(FailsWith(read_with(manifest_.struct_size, 0), {"struct_size is 0"}));
  EXPECT_TRUE(FailsWith(read_with(op_.struct_size, 8), {"struct_size of 8"}));
  EXPECT_TRUE(FailsWith(read_with(op_.next, &op_), {"ops runs in a circle"}));
  EXPECT_TRUE(FailsWith(read_with(op_.statement.op.data, nullptr), {"op name"}));
  EXPECT_TRUE(FailsWith(read_with(op_.statement.num_clauses, -1), {"claims -1 clauses"}));
  EXPECT_TRUE(FailsWith(read_with(kernel_.statement.clauses, nullptr), {"claims 1 clauses"}));
  EXPECT_TRUE(FailsWith(read_with(clauses_[0].text.data, nullptr), {"text is null"}));
  EXPECT_TRUE(FailsWith(read_with(clauses_[0].kind, 77), {"kind 77"}));
  EXPECT_TRUE(FailsWith(read_with(kernel_.flags, 6), {"flags 6"}));
  EXPECT_TRUE(FailsWith(read_with(kernel_.compute, nullptr), {"no compute"}));
  EXPECT_TRUE(FailsWith(read_with(gradient_.statement, kernel_.statement), {"no gradient can"}));
  EXPECT_TRUE(Succeeds(Read()));
}

}  // namespace
}  // namespace opforge::host
