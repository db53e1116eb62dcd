// Makes a case that shows a problem as small and as plain as it can be while it still does.

#ifndef OPFORGE_CHECKER_SHRINK_H_
#define OPFORGE_CHECKER_SHRINK_H_

#include <optional>

#include "checker/trials.h"

namespace opforge::check {

// Nothing if the case does not show the problem in a process of its own.
std::optional<Sighting> Shrink(const Sandbox& sandbox, const Sighting& sighting);

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_SHRINK_H_
