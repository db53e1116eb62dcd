// What the static library has in the place of code that opens other libraries, or that is large and
// of no use to it. These definitions keep the usual ones out of the link. The linker also
// redirects a call of NAME to __wrap_NAME; see tools/static/link.py.

#include <charconv>
#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "client/c/companions.h"
#include "client/c/cuda_plugin.h"
#include "client/c/handles.h"
#include "runtime/files/inline_calls.h"
#include "runtime/files/lite/own_graph.h"

namespace opforge::c_api {

const runtime::GraphCodec& Codec() {
  // The functions that use the other members are not in the static library.
  static const runtime::GraphCodec codec = {OF_Version(), &runtime::DecodeOwnGraph, nullptr,
                                            nullptr, nullptr};
  return codec;
}

const distributed::ClusterLibrary& Cluster() {
  throw Error(errors::Unimplemented("the static library runs no clusters"));
}

void OfferCuda() {}
void OfferCudaFor(const runtime::Graph& /*graph*/) {}

}  // namespace opforge::c_api

// A graph that OpForge wrote has no functions.
opforge::Status opforge::runtime::InlineCalls(const GraphFile& /*file*/,
                                              const host::Snapshot& /*ops*/,
                                              std::vector<GraphFile::Node>* /*nodes*/) {
  return OkStatus();
}

namespace {

// Writes the fewest digits that read back as `value`. std::to_chars has 130 KB of tables for this.
template <typename Real>
std::to_chars_result WriteShortest(char* first, char* last, Real value) {
  int size = 0;
  for (int digits = 1; digits <= 17; ++digits) {
    size = std::snprintf(first, last - first, "%.*g", digits, static_cast<double>(value));
    if (size >= last - first) return {last, std::errc::value_too_large};
    if (static_cast<Real>(std::strtod(first, nullptr)) == value) break;
  }
  return {first + size, std::errc()};
}

// This takes more spellings than std::from_chars does, but `./dev static` has checked the specs.
template <typename Real>
std::from_chars_result ReadNumber(const char* first, const char* last, Real* value,
                                  Real (*read)(const char*, char**, locale_t)) {
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string text(first, last);
  char* end = nullptr;
  const Real number = read(text.c_str(), &end, plain);
  if (end == text.c_str()) return {first, std::errc::invalid_argument};
  *value = number;
  return {first + (end - text.c_str()), std::errc()};
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

OF_Status* __wrap_OF_LoadSavedModel(OF_String folder, OF_String /*signature*/,
                                    OF_Graph** /*graph*/) {
  return opforge::detail::Guard([&] {
    return opforge::errors::Unimplemented(
        "Cannot load the SavedModel ", opforge::detail::View(folder),
        ": the static library reads only the graph files that were written with it");
  });
}

// The host looks this way for an OpenMP runtime that the process has loaded.
void* __wrap_dlopen(const char* /*path*/, int /*flags*/) { return nullptr; }

// These are std::to_chars for float and double, with which the host prints attrs in messages.
std::to_chars_result __wrap__ZSt8to_charsPcS_f(char* first, char* last, float value) {
  return WriteShortest(first, last, value);
}
std::to_chars_result __wrap__ZSt8to_charsPcS_d(char* first, char* last, double value) {
  return WriteShortest(first, last, value);
}

// These are std::from_chars, with which it reads the numbers in specs.
std::from_chars_result __wrap__ZSt10from_charsPKcS0_RfSt12chars_format(const char* first,
                                                                       const char* last,
                                                                       float* value) {
  return ReadNumber(first, last, value, strtof_l);
}
std::from_chars_result __wrap__ZSt10from_charsPKcS0_RdSt12chars_format(const char* first,
                                                                       const char* last,
                                                                       double* value) {
  return ReadNumber(first, last, value, strtod_l);
}

// Abseil includes <iostream> but uses no stream. Starting the streams would link all the locales.
void __wrap__ZNSt8ios_base4InitC1Ev(void* /*init*/) {}
void __wrap__ZNSt8ios_base4InitD1Ev(void* /*init*/) {}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
