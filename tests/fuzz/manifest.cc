// A plugin's manifest, and what the registry makes of it. Each line is a word, a number and a text.
// The words op, kernel, gradient and device start a declaration: the number is added to its
// struct_size, and the text is its op. Any other word is the kind of one of its clauses.

#include "loader/manifest.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <deque>
#include <memory>

#include "framework/host/registry/registry.h"
#include "tests/fuzz/fuzz.h"

namespace opforge::fuzz {
namespace {

std::string_view TakeWord(std::string_view* line) {
  const std::string_view word = line->substr(0, line->find(' '));
  line->remove_prefix(std::min(word.size() + 1, line->size()));
  return word;
}

template <typename Number>
Number ToNumber(std::string_view word) {
  Number number = 0;
  std::from_chars(word.begin(), word.end(), number);
  return number;
}

class Manifest {
 public:
  explicit Manifest(std::string_view bytes) : lines_(Lines(bytes)) {
    // From the last line up, so that a declaration's clauses are all there when it comes.
    clauses_.emplace_back();
    for (auto line = lines_.rbegin(); line != lines_.rend(); ++line) {
      std::string_view text = View(*line);
      const std::string_view word = TakeWord(&text);
      const auto number = ToNumber<int64_t>(TakeWord(&text));
      const auto growth = static_cast<int8_t>(number);
      if (word == "op") {
        Declare(text, growth, &manifest_.ops);
      } else if (word == "kernel") {
        Declare(text, growth, &manifest_.kernels, static_cast<uint32_t>(number >> 8));
      } else if (word == "gradient") {
        Declare(text, growth, &manifest_.gradients);
      } else if (word == "device") {
        Declare(text, growth, &manifest_.devices);
      } else {
        clauses_.back().push_back({ToNumber<int32_t>(word), 0, detail::ToAbi(text), number});
      }
    }
  }

  const OF_Manifest* get() const { return &manifest_; }

 private:
  // A declaration takes just the bytes that it claims, so that the sanitizer sees a read past them.
  template <typename Decl>
  void Declare(std::string_view op, int growth, const Decl** list, uint32_t flags = 0) {
    std::vector<OF_Clause>& clauses = clauses_.back();
    std::reverse(clauses.begin(), clauses.end());
    Decl decl;
    std::memset(&decl, 1, sizeof(decl));  // No function is null, and none may be called.
    if constexpr (std::is_same_v<Decl, OF_KernelDecl>) decl.flags = flags;
    decl.struct_size = std::max<int>(static_cast<int>(sizeof(decl)) + growth, sizeof(uint32_t));
    decl.next = *list;
    decl.statement = {detail::ToAbi(op), OF_LITERAL("ops.cc"), static_cast<int32_t>(blocks_.size()),
                      static_cast<int32_t>(clauses.size()), clauses.data()};
    std::vector<char>& block = blocks_.emplace_back(decl.struct_size);
    std::memcpy(block.data(), &decl, std::min(block.size(), sizeof(decl)));
    *list = reinterpret_cast<const Decl*>(block.data());
    clauses_.emplace_back();
  }

  std::vector<std::vector<char>> lines_;
  std::deque<std::vector<OF_Clause>> clauses_;
  std::deque<std::vector<char>> blocks_;
  OF_Manifest manifest_ = {
      sizeof(OF_Manifest), 1, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr};
};

}  // namespace

void Fuzz(std::string_view bytes) {
  const Manifest manifest(bytes);
  host::Registry registry;
  std::vector<std::shared_ptr<host::Library>> loaded;
  for (const char* prefix : {"", "v2", ""}) {
    const auto library = std::make_shared<host::Library>();
    library->prefix = prefix;
    if (!Accepts([&] { return host::ReadManifest(manifest.get(), library.get()); })) return;
    const std::shared_ptr<const host::Snapshot> before = registry.snapshot();
    if (Accepts([&] { return registry.Update(nullptr, library); })) {
      loaded.push_back(library);
    } else {
      Require(registry.snapshot() == before, "a load that failed changed the registry");
    }
  }
  for (const auto& library : loaded) Require(registry.Update(library.get(), nullptr));
  Require(registry.snapshot()->ops.empty(), "an op outlived its library");
}

}  // namespace opforge::fuzz
