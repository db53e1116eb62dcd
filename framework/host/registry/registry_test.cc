#include "framework/host/registry/registry.h"

#include <memory>
#include <string>
#include <vector>

#include "framework/host/registry/kernel_def.h"
#include "framework/host/spec/op_parser.h"
#include "framework/host/spec/testing/matchers.h"
#include "framework/host/spec/testing/statements.h"

namespace opforge::host {
namespace {

const OF_Clause kCpu = Clause(OF_CLAUSE_DEVICE, "CPU");

OF_Clause Type(DataType type, std::string_view attr = "T") {
  return Clause(OF_CLAUSE_TYPE, attr, type);
}

Status ParseKernelOf(std::string_view op, const std::vector<OF_Clause>& clauses, int line,
                     KernelDef* kernel) {
  auto decl = Declaration<OF_KernelDecl>(op, clauses, line);
  decl.compute = ComputeNothing;
  return ParseKernel(decl, kernel);
}

// Builds a library whose ops are on line 10 and whose kernels are on lines 21, 22, ...
class Plugin {
 public:
  explicit Plugin(const std::string& path) { library_->path = path; }

  Plugin& Op(std::string_view name, const std::vector<OF_Clause>& clauses = {
                                        Attr("T: type"), Attr("U: type"), Input("x: T")}) {
    EXPECT_TRUE(
        Succeeds(ParseOp(Declaration<OF_OpDecl>(name, clauses), &library_->ops.emplace_back())));
    return *this;
  }
  Plugin& Kernel(std::string_view op, const std::vector<OF_Clause>& clauses) {
    const int line = 21 + static_cast<int>(library_->kernels.size());
    EXPECT_TRUE(Succeeds(ParseKernelOf(op, clauses, line, &library_->kernels.emplace_back())));
    return *this;
  }
  Plugin& Gradient(const std::string& op) {
    library_->gradients.push_back({op, {"ops.cc", 30}, {}});
    return *this;
  }

  const Library* get() const { return library_.get(); }
  operator std::shared_ptr<const Library>() const { return library_; }

 private:
  std::shared_ptr<Library> library_ = std::make_shared<Library>();
};

class RegistryTest : public testing::Test {
 protected:
  Status Add(const Plugin& plugin) { return registry_.Update(nullptr, plugin); }

  std::shared_ptr<const Op> Find(std::string_view name) const {
    std::shared_ptr<const Op> op;
    registry_.snapshot()->Find(name, &op).IgnoreError();
    return op;
  }

  Registry registry_;
};

TEST_F(RegistryTest, ATakenNameRefusesTheWholeLibraryAndNamesBothFiles) {
  ASSERT_TRUE(Succeeds(Add(Plugin("/one.so").Op("B"))));
  const auto before = registry_.snapshot();
  EXPECT_TRUE(FailsWith(Add(Plugin("/two.so").Op("A").Op("B")),
                        {"/one.so (ops.cc:10)", "/two.so (ops.cc:10)", "prefix"}));
  EXPECT_TRUE(FailsWith(Add(Plugin("/two.so").Op("A").Op("A")), {"one REGISTER_OP"}));
  EXPECT_EQ(registry_.snapshot(), before);
  EXPECT_EQ(*registry_.generation(), 1u);
}

TEST_F(RegistryTest, TheAdviceForATakenNameSuitsOpsThatAreLinkedIn) {
  ASSERT_TRUE(Succeeds(Add(Plugin("<standard ops>").Op("Add"))));
  EXPECT_TRUE(FailsWith(Add(Plugin("/a.so").Op("Add")), {"). Rename the second op, or load"}));
  EXPECT_TRUE(FailsWith(Add(Plugin("<program>").Op("Add")), {"). Rename the second op."}));
}

TEST_F(RegistryTest, ANewerStandardOpGivesItsNameToAPluginAndGetsItBack) {
  const Plugin standard = Plugin("<standard ops>").Op("Elu").Kernel("Elu", {kCpu}).Gradient("Elu");
  const Plugin own = Plugin("/own.so").Op("Elu").Kernel("Elu", {kCpu}).Gradient("Elu");
  ASSERT_TRUE(Succeeds(Add(standard)));
  const auto before = Find("Elu");
  EXPECT_EQ(Find("OpForge>Elu"), before);

  ASSERT_TRUE(Succeeds(Add(own)));
  const auto taken = Find("Elu");
  EXPECT_EQ(taken->definition.library.get(), own.get());
  EXPECT_EQ(taken->kernels.size(), 1u);
  EXPECT_EQ(Find("OpForge>Elu")->def().name, "OpForge>Elu");
  EXPECT_EQ(Find("OpForge>Elu")->gradient.library.get(), standard.get());
  EXPECT_EQ(registry_.snapshot()->VersionOf(*before), Find("OpForge>Elu"));
  EXPECT_TRUE(FailsWith(Add(Plugin("/other.so").Op("Elu")), {"/own.so", "/other.so"}));

  ASSERT_TRUE(Succeeds(registry_.Update(own.get(), nullptr)));
  EXPECT_EQ(Find("Elu")->kernels.at(0).library.get(), standard.get());
  EXPECT_EQ(registry_.snapshot()->ops.size(), 1u);
  EXPECT_EQ(registry_.snapshot()->VersionOf(*taken), nullptr);
}

TEST_F(RegistryTest, AnAddedKernelStaysWithTheOpThatHadTheNameWhenItWasLoaded) {
  const Plugin own = Plugin("/own.so").Op("Elu");
  const Plugin for_standard = Plugin("/first.so").Kernel("Elu", {kCpu});
  const Plugin for_own = Plugin("/second.so").Kernel("Elu", {kCpu});
  ASSERT_TRUE(Succeeds(Add(Plugin("<standard ops>").Op("Elu"))));
  for (const Plugin& plugin : {for_standard, own, for_own}) ASSERT_TRUE(Succeeds(Add(plugin)));
  ASSERT_TRUE(Succeeds(registry_.Update(own.get(), nullptr)));
  ASSERT_EQ(Find("Elu")->kernels.size(), 1u);
  EXPECT_EQ(Find("Elu")->kernels[0].library.get(), for_standard.get());

  ASSERT_TRUE(Succeeds(Add(own)));
  ASSERT_TRUE(Succeeds(registry_.Update(for_standard.get(), nullptr)));
  EXPECT_EQ(Find("Elu")->kernels.at(0).library.get(), for_own.get());
  EXPECT_TRUE(Find("OpForge>Elu")->kernels.empty());
}

TEST_F(RegistryTest, KernelsThatCouldServeOneNodeAreRefused) {
  const std::vector<OF_Clause> rivals[] = {{kCpu, Type(DT_FLOAT)},
                                           {kCpu, Type(DT_HALF), Type(DT_INT32)},
                                           {kCpu},
                                           {kCpu, Type(DT_BOOL, "U")}};
  for (const std::vector<OF_Clause>& rival : rivals) {
    EXPECT_TRUE(FailsWith(Add(Plugin("/a.so")
                                  .Op("A")
                                  .Kernel("A", {kCpu, Type(DT_FLOAT), Type(DT_INT32)})
                                  .Kernel("A", rival)),
                          {"CPU, T in {float, int32}", "ops.cc:21", "ops.cc:22"}));
  }
}

TEST_F(RegistryTest, KernelsMayDifferInTypeDeviceLabelOrPriority) {
  EXPECT_TRUE(Succeeds(
      Add(Plugin("/a.so")
              .Op("A")
              .Kernel("A", {kCpu, Type(DT_FLOAT)})
              .Kernel("A", {kCpu, Type(DT_DOUBLE)})
              .Kernel("A", {Clause(OF_CLAUSE_DEVICE, "GPU"), Clause(OF_CLAUSE_HOST_MEMORY, "x")})
              .Kernel("A", {kCpu, Clause(OF_CLAUSE_LABEL, "slow")})
              .Kernel("A", {kCpu, Clause(OF_CLAUSE_PRIORITY, "", -1)}))));
  EXPECT_EQ(Find("A")->kernels.size(), 5u);
}

TEST_F(RegistryTest, AKernelMustNameWhatItsOpHas) {
  EXPECT_TRUE(FailsWith(Add(Plugin("/a.so").Op("A").Kernel("A", {kCpu, Type(DT_FLOAT, "t")})),
                        {"ops.cc:21", "constrains 't'", "T, U", "Did you mean 'T'?"}));
  EXPECT_TRUE(FailsWith(
      Add(Plugin("/a.so").Op("A").Kernel("A", {kCpu, Clause(OF_CLAUSE_HOST_MEMORY, "y")})),
      {"'y' in HostMemory", "It has: x."}));
  EXPECT_TRUE(FailsWith(Add(Plugin("/a.so").Op("Scale").Kernel("Scael", {kCpu})),
                        {"Load the library that defines it first", "Did you mean 'Scale'?"}));
  EXPECT_TRUE(registry_.snapshot()->ops.empty());
}

TEST(ParseKernel, RefusesAnUnusableDeclaration) {
  KernelDef kernel;
  EXPECT_TRUE(FailsWith(ParseKernelOf("A", {}, 1, &kernel), {"no device"}));
  EXPECT_TRUE(FailsWith(ParseKernelOf("A", {kCpu, Clause(OF_CLAUSE_DEVICE, "GPU")}, 1, &kernel),
                        {"two devices"}));
  EXPECT_TRUE(
      FailsWith(ParseKernelOf("A", {kCpu, Type(DT_INVALID)}, 1, &kernel), {"not an element type"}));
  EXPECT_TRUE(FailsWith(ParseKernelOf("A", {kCpu, Input("x: T")}, 1, &kernel), {"kind 1"}));
}

TEST_F(RegistryTest, AnOpHasOneGradient) {
  ASSERT_TRUE(Succeeds(Add(Plugin("/a.so").Op("A").Gradient("A"))));
  EXPECT_TRUE(FailsWith(Add(Plugin("/b.so").Gradient("A")), {"/a.so (ops.cc:30)", "/b.so"}));
  EXPECT_TRUE(FailsWith(Add(Plugin("/b.so").Gradient("Other")), {"nothing defines"}));
}

TEST_F(RegistryTest, OnlyTheNamesThatAnUpdateTouchesGetNewOps) {
  ASSERT_TRUE(Succeeds(Add(Plugin("/base.so").Op("A").Op("B"))));
  const auto a = Find("A"), b = Find("B");
  ASSERT_TRUE(Succeeds(Add(Plugin("/extra.so").Kernel("A", {kCpu}))));
  EXPECT_EQ(Find("B"), b);
  EXPECT_GT(Find("A")->generation, a->generation);
  EXPECT_EQ(Find("A")->kernels.at(0).library->path, "/extra.so");
  EXPECT_TRUE(a->kernels.empty());
}

TEST_F(RegistryTest, AnotherLibrarysKernelsWaitForTheirOpToReturn) {
  const Plugin base = Plugin("/base.so").Op("A"), extra = Plugin("/extra.so").Kernel("A", {kCpu});
  ASSERT_TRUE(Succeeds(Add(base)));
  ASSERT_TRUE(Succeeds(Add(extra)));
  ASSERT_TRUE(Succeeds(registry_.Update(base.get(), nullptr)));
  EXPECT_EQ(Find("A"), nullptr);
  ASSERT_TRUE(Succeeds(Add(base)));
  EXPECT_EQ(Find("A")->kernels.size(), 1u);

  ASSERT_TRUE(Succeeds(registry_.Update(base.get(), nullptr)));
  ASSERT_TRUE(Succeeds(registry_.Update(extra.get(), nullptr)));
  ASSERT_TRUE(Succeeds(Add(base)));
  EXPECT_TRUE(Find("A")->kernels.empty());
  EXPECT_TRUE(FailsWith(registry_.Update(extra.get(), nullptr), {"not loaded"}));
}

TEST_F(RegistryTest, ANewVersionMustStillFitAnotherLibrarysKernels) {
  const Plugin base = Plugin("/base.so").Op("A");
  ASSERT_TRUE(Succeeds(Add(base)));
  ASSERT_TRUE(Succeeds(Add(Plugin("/extra.so").Kernel("A", {kCpu, Type(DT_FLOAT)}))));
  EXPECT_TRUE(FailsWith(registry_.Update(base.get(), Plugin("/new.so").Op("A", {})),
                        {"/extra.so", "unload it first", "'T'"}));
  EXPECT_EQ(Find("A")->definition.library.get(), base.get());
  ASSERT_TRUE(Succeeds(registry_.Update(base.get(), Plugin("/new.so").Op("A"))));
  EXPECT_EQ(Find("A")->kernels.size(), 1u);
  EXPECT_EQ(registry_.snapshot()->libraries.front()->path, "/new.so");
}

TEST_F(RegistryTest, AnUnknownNameBringsSuggestions) {
  ASSERT_TRUE(Succeeds(Add(Plugin("/a.so").Op("ZeroOut"))));
  std::shared_ptr<const Op> op;
  EXPECT_TRUE(FailsWith(registry_.snapshot()->Find("ZeroOot", &op), {"Did you mean 'ZeroOut'?"}));
}

}  // namespace
}  // namespace opforge::host
