// A host that takes its steps from the command line, and prints a line for each.
//
//   load PATH PREFIX   Prints the names of the library's ops. The prefix may be empty.
//   reload             Of the library that was loaded last.
//   run OP TEXT        Of an op from one string to another.
//   copy FROM TO       Writes over a file in place, as cp does.
//   churn PATH PATH    Prints every result that eight threads see while they swap two versions.

#include <fstream>
#include <iostream>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "opforge/c_api.h"

namespace {

OF_String ToAbi(const std::string& text) { return {text.data(), text.size()}; }
std::string FromAbi(OF_String text) { return {text.data, text.size}; }

std::string Failure(OF_Status* status) {
  std::string text = "error: " + FromAbi(status->message);
  OF_DeleteStatus(status);
  return text;
}

std::string OpNames(const OF_Library* library) {
  const OF_LibraryInfo* info = OF_DescribeLibrary(library);
  std::string names = "ops:";
  for (int i = 0; i < info->num_ops; ++i) names += " " + FromAbi(info->ops[i]->name);
  return names;
}

// These two leave `library` as it is after a failure.
std::string Load(const std::string& path, const std::string& prefix, OF_Library** library) {
  const OF_LoadOptions options = {sizeof(options), 0, ToAbi(prefix)};
  OF_Library* loaded = nullptr;
  if (OF_Status* status = OF_LoadLibrary(ToAbi(path), &options, &loaded)) return Failure(status);
  OF_DeleteLibrary(*library);
  return OpNames(*library = loaded);
}

std::string Reload(const std::string& path, OF_Library** library) {
  OF_Library* loaded = nullptr;
  if (OF_Status* status = OF_ReloadLibrary(*library, ToAbi(path), &loaded)) return Failure(status);
  OF_DeleteLibrary(*library);
  return OpNames(*library = loaded);
}

std::string Run(const std::string& name, const std::string& text) {
  const int32_t type = OF_STRING;
  OF_Signature signature = {};
  signature.struct_size = sizeof(signature);
  signature.input_types = &type;
  signature.num_arguments = 1;
  OF_String element = ToAbi(text);
  OF_Tensor input = {}, output = {};
  input.dtype = type;
  input.data = &element;

  OF_Op* op = nullptr;
  OF_Kernel* kernel = nullptr;
  OF_Status* status = OF_FindOp(ToAbi(name), &op);
  if (status == nullptr) status = OF_NewKernel(op, &signature, &kernel);
  if (status == nullptr) status = OF_CallKernel(kernel, &input, &output, nullptr);
  const std::string result =
      status != nullptr ? Failure(status) : FromAbi(*static_cast<OF_String*>(output.data));
  OF_ReleaseTensor(&output);
  OF_DeleteKernel(kernel);
  OF_DeleteOp(op);
  return result;
}

// Each thread changes a library of its own, and runs both its own op and its neighbour's.
std::string Churn(const std::string& first, const std::string& second) {
  constexpr int kThreads = 8;
  std::mutex mutex;
  std::set<std::string> seen;
  const auto churn = [&](int thread) {
    const std::string own = "t" + std::to_string(thread);
    const std::string neighbour = "t" + std::to_string((thread + 1) % kThreads);
    const auto note = [&](const std::string& label, const std::string& result) {
      const std::lock_guard<std::mutex> lock(mutex);
      seen.insert(label + " " + result);
    };
    for (int round = 0; round < 100; ++round) {
      OF_Library* library = nullptr;
      Load(first, own, &library);
      note("loaded", Run(own + ">Greet", "x"));
      Reload(second, &library);
      note("reloaded", Run(own + ">Greet", "x"));
      const std::string result = Run(neighbour + ">Greet", "x");
      if (result.find("No op named") == std::string::npos) note("neighbour", result);
      if (OF_Status* status = OF_UnloadLibrary(library)) note("unloaded", Failure(status));
      OF_DeleteLibrary(library);
    }
  };
  std::vector<std::thread> threads;
  for (int i = 0; i < kThreads; ++i) threads.emplace_back(churn, i);
  for (std::thread& thread : threads) thread.join();
  std::string results;
  for (const std::string& result : seen) results += (results.empty() ? "" : "\n") + result;
  return results;
}

std::string Copy(const std::string& from, const std::string& to) {
  return std::ofstream(to) << std::ifstream(from).rdbuf() ? "copied" : "error: cannot copy";
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  OF_Library* library = nullptr;
  for (size_t i = 1; i < words.size();) {
    const std::string& step = words[i++];
    if (step == "reload") {
      std::cout << Reload("", &library) << std::endl;
      continue;
    }
    const std::string &a = words.at(i++), &b = words.at(i++);
    std::cout << (step == "load"   ? Load(a, b, &library)
                  : step == "run"  ? Run(a, b)
                  : step == "copy" ? Copy(a, b)
                                   : Churn(a, b))
              << std::endl;
  }
  OF_DeleteLibrary(library);
  return 0;
}
