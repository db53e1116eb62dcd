// Finds what a misspelt name may have meant.

#ifndef OPFORGE_FRAMEWORK_HOST_SPEC_SUGGEST_H_
#define OPFORGE_FRAMEWORK_HOST_SPEC_SUGGEST_H_

#include <string>
#include <string_view>
#include <vector>

namespace opforge::host {

// A sentence to append to a message, as in " Did you mean 'float'?", with up to three of the
// nearest candidates; empty if none is near.
std::string Suggest(std::string_view word, const std::vector<std::string_view>& candidates);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SPEC_SUGGEST_H_
