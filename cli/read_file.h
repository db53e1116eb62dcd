// Reading a whole file, which may be a pipe.

#ifndef OPFORGE_CLI_READ_FILE_H_
#define OPFORGE_CLI_READ_FILE_H_

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string>

#include "opforge/base/errors.h"

namespace opforge::cli {

inline Status ReadFile(const std::string& path, std::string* text) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  text->clear();
  char chunk[1 << 16];
  for (size_t size; file && (size = std::fread(chunk, 1, sizeof(chunk), file.get())) != 0;)
    text->append(chunk, size);
  if (file != nullptr && std::ferror(file.get()) == 0) return Status();
  return errors::NotFound("cannot read ", path, ": ", std::strerror(errno), ".");
}

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_READ_FILE_H_
