// What `call` and `bench` share: from a command line to a kernel and its inputs.

#ifndef OPFORGE_CLI_OP_COMMAND_H_
#define OPFORGE_CLI_OP_COMMAND_H_

#include <string>
#include <vector>

#include "checker/values/json.h"
#include "cli/command.h"
#include "cli/plugin.h"
#include "opforge/base/tensor.h"
#include "opforge/c/kernel.h"

namespace opforge::cli {

// One op, ready to be called.
struct OpCall {
  // Replaces `outputs`. With 0 threads, as many as there are are used.
  Status Run(std::vector<Tensor>* outputs, int32_t num_threads = 0);

  const OF_OpInfo& op;
  const OF_Kernel* kernel;
  std::vector<Tensor> inputs;
  std::string cpu_level;         // Of the plugin's code that runs. Empty for a standard op.
  bool is_highest_level = true;  // Of those that the plugin has.
};

class OpCommand : public Command {
 public:
  std::vector<std::string> plugins() const final { return plugins_.paths(); }
  Outcome Run(std::string* output) final;

 protected:
  // The op and its values, `others`, and the plugins.
  std::vector<Option> OptionsWith(const std::vector<Option>& others);
  // Loads the plugins, makes the kernel, and calls RunOn.
  virtual Outcome RunWith(const Json& values, std::string* output);
  virtual Outcome RunOn(OpCall* call, std::string* output) = 0;

 private:
  PluginList plugins_;
  std::string op_;
  std::vector<std::string> assignments_;
};

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_OP_COMMAND_H_
