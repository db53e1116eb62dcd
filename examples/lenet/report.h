// A progress bar and a plot of the loss.

#ifndef OPFORGE_EXAMPLES_LENET_REPORT_H_
#define OPFORGE_EXAMPLES_LENET_REPORT_H_

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iomanip>
#include <string>
#include <vector>

#include "opforge/client.h"

namespace lenet {

// Redraws the progress bar on a terminal. Elsewhere it prints only the finished bar.
inline void ShowProgress(int epoch, int done, int total, double loss) {
  if (done != total && (isatty(STDERR_FILENO) == 0 || done % 10 != 0)) return;
  std::fprintf(stderr, "\repoch %d [%-30s] %d/%d loss %.3f%s", epoch,
               std::string(30 * done / total, '#').c_str(), done, total, loss,
               done == total ? "\n" : "");
}

inline opforge::Status PlotLosses(const std::vector<double>& losses, const std::string& path) {
  const double top = *std::max_element(losses.begin(), losses.end());
  std::ofstream svg(path);
  svg << std::fixed << std::setprecision(2)
      << R"(<svg xmlns="http://www.w3.org/2000/svg" width="640" height="360" font-family="sans-serif">
<rect width="640" height="360" fill="white"/>
<path d="M60 20V320H620" fill="none" stroke="black"/>
<polyline fill="none" stroke="steelblue" points=")";
  double x = 60;
  for (double loss : losses) {
    svg << x << ',' << 320 - 300 * loss / top << ' ';
    x += 560 / static_cast<double>(losses.size());
  }
  svg << R"("/>
<g text-anchor="end"><text x="54" y="170">loss</text><text x="54" y="325">0</text>)"
      << R"(<text x="54" y="25">)" << top << R"(</text><text x="620" y="342">step )"
      << losses.size() << "</text></g>\n</svg>\n";
  return svg.flush() ? opforge::OkStatus() : opforge::errors::Unknown("cannot write ", path);
}

}  // namespace lenet

#endif  // OPFORGE_EXAMPLES_LENET_REPORT_H_
