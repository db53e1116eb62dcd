#include "loader/loader.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <random>
#include <thread>

#include "framework/host/spec/testing/matchers.h"
#include "loader/elf_file.h"
#include "loader/private_copy.h"
#include "loader/testing/plugin_files.h"

// These clash with the definitions in testing/exposed.cc.
const char* CodeOwner() { return "program"; }
namespace opforge {
__attribute__((used)) inline const char* data_owner = "program";
}  // namespace opforge

namespace opforge::host {
namespace {

using LoaderTest = PluginFiles;

// Runs `body` in a forked child, and returns whether it gave true within a minute.
template <typename Body>
bool HoldsInChild(Body body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(body() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST_F(LoaderTest, SaysWhatAFileIsInsteadOfAPlugin) {
  const std::string probe = Built("probe.so");
  const auto with_byte = [&](size_t offset, char byte) {
    return std::string(probe).replace(offset, 1, 1, byte);
  };
  ASSERT_EQ(mkfifo((folder_ + "/pipe").c_str(), 0600), 0);
  EXPECT_TRUE(FailsWith(Load(folder_ + "/absent.so"), {folder_ + "/absent.so", "no such file"}));
  EXPECT_TRUE(FailsWith(Load(""), {"path is empty"}));
  EXPECT_TRUE(FailsWith(Load(folder_), {"a folder"}));
  EXPECT_TRUE(FailsWith(Load(folder_ + "/pipe"), {"a pipe"}));
  EXPECT_TRUE(FailsWith(Load("/proc/self/exe"), {"a program"}));
  EXPECT_TRUE(FailsWith(LoadBytes(""), {"an empty file"}));
  EXPECT_TRUE(FailsWith(LoadBytes("int main() {}\n"), {"a text file", "opforge build"}));
  EXPECT_TRUE(FailsWith(LoadBytes("!<arch>\n"), {"a static archive"}));
  EXPECT_TRUE(
      FailsWith(LoadBytes(with_byte(offsetof(Elf64_Ehdr, e_type), ET_REL)), {"an object file"}));
  EXPECT_TRUE(FailsWith(LoadBytes(with_byte(offsetof(Elf64_Ehdr, e_machine), EM_PPC64)),
                        {"another CPU (PowerPC)"}));
  EXPECT_TRUE(FailsWith(LoadBytes(with_byte(EI_CLASS, ELFCLASS32)), {"32-bit"}));
  EXPECT_TRUE(FailsWith(LoadBytes(probe.substr(0, probe.size() / 2)), {"truncated"}));
  EXPECT_TRUE(FailsWith(LoadBytes(Built("libhelper.so")), {"not an OpForge plugin"}));
  EXPECT_EQ(*registry_.generation(), 0u);
}

TEST(ReadElf, RefusesALibraryCutAtAnyLength) {
  const std::string probe = Built("probe.so");
  ElfFile elf;
  ASSERT_TRUE(Succeeds(ReadElf(probe, &elf)));
  for (size_t size = 1; size < probe.size(); ++size) {
    ASSERT_TRUE(FailsWith(ReadElf(std::string_view(probe).substr(0, size), &elf), {"truncated"}))
        << size;
  }
}

TEST(ReadElf, StaysWithinDamagedBytes) {
  const std::string dependent = Built("dependent.so");
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = dependent;
    for (int i = 0; i < 16; ++i)
      bytes[random() % (i < 8 ? 1024 : bytes.size())] = static_cast<char>(random());
    ElfFile elf;
    if (!ReadElf(bytes, &elf).ok()) {
      ++refused;
      continue;
    }
    ASSERT_EQ(MakePrivateCopy(bytes, elf).size(), bytes.size());
    const std::string stub = MakeDependencyStub(elf, elf, "/folder");
    ASSERT_TRUE(stub.empty() || ReadElf(stub, &elf).ok());
  }
  EXPECT_GT(refused, 0);
}

TEST_F(LoaderTest, FindsABareNameInTheWorkingFolder) {
  Write("bare.so", Version(1));
  EXPECT_TRUE(HoldsInChild([&] {
    return chdir(folder_.c_str()) == 0 && Load("bare.so").ok() && chdir("/") == 0 && Reload().ok();
  }));
}

TEST_F(LoaderTest, NamesAMissingSymbolUnlessBindingIsLazy) {
  const std::string path = Write("unresolved.so", Built("unresolved.so"));
  EXPECT_TRUE(FailsWith(Load(path), {"it uses the symbol 'helpers::Helper()'", "lazy_binding"}));
  ASSERT_TRUE(Succeeds(Load(path, {"", /*lazy_binding=*/true})));
  Write("unresolved.so", Version(2, "unresolved.so"));
  ASSERT_TRUE(Succeeds(Reload()));
  EXPECT_EQ(RunProbe(), "version 0002");
}

TEST_F(LoaderTest, FindsADependencyThroughOriginAndNamesAMissingOne) {
  const std::string path = Write("dependent.so", Built("dependent.so"));
  Write("lib/empty", "");  // glibc never looks again for a folder that it once missed.
  EXPECT_TRUE(FailsWith(Load(path), {"depends on libhelper.so", "LD_LIBRARY_PATH"}));
  Write("lib/libhelper.so", Built("libhelper.so"));
  ASSERT_TRUE(Succeeds(Load(path)));
  EXPECT_EQ(RunProbe(), "version 0000");
}

TEST_F(LoaderTest, RecognisesALibraryBuiltAgainstTensorFlow) {
  const std::string bytes =
      Edited(Built("unresolved.so"), "_ZN7helpers6HelperEv", "_ZN10tensorflow2OpEv");
  EXPECT_TRUE(FailsWith(LoadBytes(Edited(bytes, "OF_Plugin", "No_Plugin")),
                        {"built against TensorFlow", "opforge build"}));
}

TEST_F(LoaderTest, TheSameBytesAreTheSameLibrary) {
  ASSERT_TRUE(Succeeds(Load(Write("a.so", Version(3)))));
  const auto first = library_;
  ASSERT_TRUE(Succeeds(Load(Write("b.so", Version(3)))));
  ASSERT_TRUE(Succeeds(Reload()));
  EXPECT_EQ(library_, first);
  EXPECT_EQ(library_->digest.size(), 32u);
  EXPECT_EQ(*registry_.generation(), 1u);
}

TEST_F(LoaderTest, ASecondDefinitionNeedsAPrefix) {
  const std::string first = Write("a.so", Version(4));
  const std::string second = Write("b.so", Edited(Version(5), "Other", "Fresh"));
  ASSERT_TRUE(Succeeds(Load(first)));
  EXPECT_TRUE(FailsWith(Load(second), {first + " (probe.c:2)", second + " (probe.c:2)"}));
  EXPECT_EQ(registry_.snapshot()->ops.count("Fresh"), 0u);
  EXPECT_TRUE(FailsWith(Load(second, {"v2>"}), {"cannot be a prefix"}));
  ASSERT_TRUE(Succeeds(Load(second, {"v2"})));
  EXPECT_EQ(RunProbe("Probe"), "version 0004");
  EXPECT_EQ(RunProbe("v2>Probe"), "version 0005");
}

TEST_F(LoaderTest, OneBadSpecRegistersNothingAndTheMendedFileLoads) {
  EXPECT_TRUE(FailsWith(LoadBytes(Edited(Version(6), "x: float", "x: flaot")),
                        {"plugin.so: probe.c:2:", "'float'"}));
  EXPECT_TRUE(registry_.snapshot()->ops.empty());
  EXPECT_TRUE(Succeeds(LoadBytes(Version(6))));
}

TEST_F(LoaderTest, AFileThatIsOverwrittenChangesNothingUntilItIsReloaded) {
  ASSERT_TRUE(Succeeds(LoadBytes(Version(7))));
  const auto old_library = library_;
  const auto old_op = registry_.snapshot()->ops.at("Probe");
  Write("plugin.so", "");
  EXPECT_TRUE(FailsWith(Reload(), {"Cannot reload", "empty"}));
  Write("plugin.so", Version(8));
  EXPECT_EQ(RunProbe(), "version 0007");

  ASSERT_TRUE(Succeeds(Reload()));
  EXPECT_EQ(RunProbe(), "version 0008");
  EXPECT_EQ(RunProbe(*old_op), "version 0007");
  std::string_view content;
  ASSERT_TRUE(Succeeds(loader_.Content(*old_library, &content)));
  EXPECT_TRUE(content == Version(7));
  EXPECT_TRUE(FailsWith(loader_.Reload(*old_library, "", &library_), {"a reload replaced it"}));
}

TEST_F(LoaderTest, UnloadingRetiresNamesAndLeavesCode) {
  ASSERT_TRUE(Succeeds(LoadBytes(Version(9))));
  const auto op = registry_.snapshot()->ops.at("Probe");
  ASSERT_TRUE(Succeeds(loader_.Unload(*library_)));
  EXPECT_TRUE(registry_.snapshot()->ops.empty());
  EXPECT_EQ(RunProbe(*op), "version 0009");
  EXPECT_TRUE(FailsWith(loader_.Unload(*library_), {"not loaded"}));
  ASSERT_TRUE(Succeeds(LoadBytes(Version(9))));
  EXPECT_EQ(RunProbe(), "version 0009");
}

TEST_F(LoaderTest, APluginKeepsToItsOwnDefinitions) {
  ASSERT_NE(dlsym(RTLD_DEFAULT, "_Z9CodeOwnerv"), nullptr);
  ASSERT_NE(dlsym(RTLD_DEFAULT, "_ZN7opforge10data_ownerE"), nullptr);
  ASSERT_TRUE(Succeeds(LoadBytes(Version(1, "exposed.so"))));
  ASSERT_TRUE(Succeeds(Reload(Write("next.so", Version(2, "exposed.so")))));
  EXPECT_EQ(library_->ops.at(0).summary, "version 0002, load 1, code of plugin, data of plugin");
}

TEST_F(LoaderTest, AStaticConstructorThatThrowsFailsTheLoad) {
  const std::string throwing = Edited(Built("exposed.so"), "is calm", "is wild");
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_TRUE(FailsWith(LoadBytes(throwing), {"static constructors failed", "is wild"}));
  }
  EXPECT_TRUE(Succeeds(LoadBytes(Built("exposed.so"))));
}

TEST_F(LoaderTest, AThousandReloadsNeedFewDescriptors) {
  const std::string probe = Built("probe.so");
  ASSERT_TRUE(Succeeds(LoadBytes(probe)));
  EXPECT_TRUE(HoldsInChild([&] {
    const rlimit limit = {64, 64};
    bool holds = setrlimit(RLIMIT_NOFILE, &limit) == 0;
    for (int version = 1000; holds && version < 2000; ++version) {
      Write("plugin.so", Edited(probe, VersionText(0), VersionText(version)));
      holds = Reload().ok() && RunProbe() == VersionText(version);
    }
    return holds;
  }));
}

TEST_F(LoaderTest, AProgramMayCloseEveryDescriptor) {
  EXPECT_TRUE(HoldsInChild([&] {
    bool holds = LoadBytes(Version(100)).ok();
    for (int descriptor = 3; descriptor < 1024; ++descriptor) close(descriptor);
    int own = -1;
    for (int i = 0; i < 64; ++i) own = open("/dev/null", O_RDONLY);
    for (int version = 101; holds && version < 200; ++version) {
      holds =
          Reload(Write("plugin.so", Version(version))).ok() && RunProbe() == VersionText(version);
    }
    while (holds && own >= 3) holds = fcntl(own--, F_GETFD) == 0;
    return holds;
  }));
}

TEST_F(LoaderTest, AChildForkedAmidLoadsGoesOnLoading) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "A sanitizer's own locks do not survive a fork among threads.";
#endif
  const std::string for_child = Write("child.so", Version(11));
  ASSERT_TRUE(Succeeds(LoadBytes(Version(10))));
  std::atomic<bool> done = false;
  std::thread reloader([&] {
    for (int i = 0; !done; ++i) {
      EXPECT_TRUE(Succeeds(Reload(Write("plugin.so", Version(2000 + i % 1000)))));
    }
  });
  for (int i = 0; i < 30; ++i) {
    EXPECT_TRUE(HoldsInChild([&] {
      std::shared_ptr<const Library> library;
      return loader_.Load(for_child, {"child"}, &library).ok() &&
             RunProbe("child>Probe") == "version 0011";
    }));
  }
  done = true;
  reloader.join();
}

TEST_F(LoaderTest, ThreadsLoadReloadAndUnloadAtOnce) {
  const std::string first = Write("a.so", Version(12)), second = Write("b.so", Version(13));
  const auto churn = [&](const std::string& prefix) {
    for (int round = 0; round < 50; ++round) {
      std::shared_ptr<const Library> library;
      ASSERT_TRUE(Succeeds(loader_.Load(first, {prefix}, &library)));
      ASSERT_EQ(RunProbe(prefix + ">Probe"), "version 0012");
      ASSERT_TRUE(Succeeds(loader_.Reload(*library, second, &library)));
      ASSERT_EQ(RunProbe(prefix + ">Probe"), "version 0013");
      ASSERT_TRUE(Succeeds(loader_.Unload(*library)));
    }
  };
  std::vector<std::thread> threads;
  for (int i = 0; i < 8; ++i) threads.emplace_back(churn, StrCat("t", i));
  for (std::thread& thread : threads) thread.join();
  EXPECT_TRUE(registry_.snapshot()->libraries.empty());
}

TEST_F(LoaderTest, LinkedOpsAreKnownByTheirManifest) {
  const OF_Manifest manifest = {
      sizeof(OF_Manifest), 1, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr};
  std::shared_ptr<const Library> again;
  ASSERT_TRUE(Succeeds(loader_.LoadManifest(&manifest, "program", &library_)));
  ASSERT_TRUE(Succeeds(loader_.LoadManifest(&manifest, "another name", &again)));
  EXPECT_EQ(again, library_);
  EXPECT_EQ(library_->path, "<program>");
  EXPECT_TRUE(FailsWith(Reload(), {"linked into the program"}));
}

}  // namespace
}  // namespace opforge::host
