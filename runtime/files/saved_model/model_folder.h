// ModelFolder: the files of a SavedModel, wherever they are kept.

#ifndef OPFORGE_RUNTIME_FILES_SAVED_MODEL_MODEL_FOLDER_H_
#define OPFORGE_RUNTIME_FILES_SAVED_MODEL_MODEL_FOLDER_H_

#include <functional>
#include <string_view>

#include "opforge/base/status.h"

namespace opforge::runtime {

// A file's name is relative to the folder, as in "variables/variables.index".
class ModelFolder {
 public:
  using Reader = std::function<Status(std::string_view bytes)>;

  virtual ~ModelFolder() = default;

  virtual bool Has(std::string_view name) const = 0;

  // Lends a file's bytes to `read`. Every error, including an error from `read`, names the file.
  virtual Status Read(std::string_view name, const Reader& read) const = 0;

  // A reader calls this for bytes that it is done with, so that they need not stay in memory.
  virtual void Release(std::string_view /*bytes*/) const {}
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_SAVED_MODEL_MODEL_FOLDER_H_
