// The C structs that describe ops and libraries, as views of the host's definitions. Not installed.

#ifndef OPFORGE_CLIENT_C_DESCRIPTIONS_H_
#define OPFORGE_CLIENT_C_DESCRIPTIONS_H_

#include <memory>
#include <vector>

#include "framework/host/registry/op.h"
#include "opforge/c/library.h"

namespace opforge::c_api {

// Keeps values at fixed addresses for as long as it lives.
class Arena {
 public:
  template <typename T>
  const T* Keep(T value) {
    auto kept = std::make_shared<const T>(std::move(value));
    kept_.push_back(kept);
    return kept.get();
  }

 private:
  std::vector<std::shared_ptr<const void>> kept_;
};

// Each description below borrows from its definition, which must outlive it.

struct OpDescription {
  explicit OpDescription(const host::OpDef& op);

  Arena arena;
  const OF_OpInfo* info;
};

struct LibraryDescription {
  explicit LibraryDescription(const host::Library& library);

  Arena arena;
  const OF_LibraryInfo* info;
};

}  // namespace opforge::c_api

#endif  // OPFORGE_CLIENT_C_DESCRIPTIONS_H_
