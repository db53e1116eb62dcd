// The library's only export. opforge.tensorflow calls it to register an op with TensorFlow.

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "bridges/tensorflow/node.h"

namespace opforge::bridges::tf {
namespace {

constexpr int kNodeOp = 2;  // The number of the field in a NodeDef.

// The registered definitions, by their names in TensorFlow, which cannot unregister an op.
class Definitions {
 public:
  static Definitions& Get() {
    static auto* const definitions = new Definitions;
    return *definitions;
  }

  // Registers an op under its unique name. The op's first interface is also registered under the
  // plain name. So a graph that was saved after any reload still loads in a new process. Returns
  // the names for this interface, with the plain name first.
  std::string Add(void* tensorflow, const Definition& definition) {
    const std::lock_guard lock(adding_);
    if (api.NewStatus == nullptr) Connect(tensorflow);
    for (const std::string& name : {definition.unique_name, definition.name}) {
      if (Find(name) == nullptr) Register(name, definition);
    }
    const bool is_first = Find(definition.name)->unique_name == definition.unique_name;
    return StrCat(is_first ? definition.name : "", " ", definition.unique_name);
  }

  const Definition* Find(const std::string& name) {
    const std::lock_guard lock(mutex_);
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : &found->second;
  }

 private:
  static void* NewKernel(TF_OpKernelConstruction* construction) noexcept {
    LiveKernel* kernel = nullptr;
    OF_Status* failure = Guard([&] {
      const std::string bytes =
          TakeBytes(api.OpKernelConstruction_GetNodeDef(construction, ThreadStatus()));
      const Message node(bytes);
      const Definition* definition = Get().Find(std::string(node.String(kNodeOp)));
      if (definition == nullptr)
        return errors::Internal("the node's op was not registered by OpForge");
      kernel = new LiveKernel(definition->op.name(), ReadUse(*definition, node, construction));
      return OkStatus();
    });
    if (failure != nullptr) api.OpKernelConstruction_Failure(construction, ToTensorFlow(failure));
    return kernel;
  }

  static void DeleteKernel(void* kernel) { delete static_cast<LiveKernel*>(kernel); }

  void Register(const std::string& name, const Definition& definition) {
    if (!TakeBytes(api.GetRegisteredKernelsForOp(name.c_str(), ThreadStatus())).empty()) {
      throw Error(errors::AlreadyExists("TensorFlow has an op named ", name, " already. Is ",
                                        "another copy of OpForge loaded in this process?"));
    }
    {
      const std::lock_guard lock(mutex_);
      by_name_.emplace(name, definition);
    }
    TF_OpDefinitionBuilder* op = api.NewOpDefinitionBuilder(name.c_str());
    for (const std::string& spec : definition.attrs)
      api.OpDefinitionBuilderAddAttr(op, spec.c_str());
    for (const std::string& spec : definition.inputs)
      api.OpDefinitionBuilderAddInput(op, spec.c_str());
    for (const std::string& spec : definition.outputs)
      api.OpDefinitionBuilderAddOutput(op, spec.c_str());
    // TensorFlow ignores this function's second argument.
    if (definition.is_stateful) api.OpDefinitionBuilderSetIsStateful(op, true);
    // A shape callback can find neither its op nor most attrs, so the Python function sets shapes.
    api.OpDefinitionBuilderSetShapeInferenceFunction(op, api.ShapeInferenceContextSetUnknownShape);
    api.RegisterOpDefinition(op, ThreadStatus());
    CheckStatus();

    api.RegisterKernelBuilder(
        name.c_str(), api.NewKernelBuilder(name.c_str(), "CPU", NewKernel, Compute, DeleteKernel),
        ThreadStatus());
    CheckStatus();
  }

  std::mutex adding_;
  std::mutex mutex_;  // Guards `by_name_`, and is never held in a call to TensorFlow.
  std::map<std::string, const Definition> by_name_;
};

}  // namespace
}  // namespace opforge::bridges::tf

// Registers the named op with TensorFlow. `tensorflow` is a dlopen handle on one of TensorFlow's
// libraries. The op must have no Ref or resource arguments.
//
// Calls `receive` once, with a failure's code and message, or with OF_OK and lines of words. The
// first line has the op's names in TensorFlow. Then each attr has a line with its own name and its
// name in TensorFlow. Then each optional input has a line with its name and the name of the attr
// that says whether the input is given.
extern "C" OF_EXPORT void OF_RegisterWithTensorFlow(void* tensorflow, const char* op_name,
                                                    void (*receive)(int32_t code,
                                                                    const char* text)) {
  using namespace opforge;
  using namespace opforge::bridges;
  std::string names;
  const Status status = Status::Adopt(Guard([&] {
    const tf::Definition definition{Op(op_name)};
    names = tf::Definitions::Get().Add(tensorflow, definition);
    for (size_t i = 0; i < definition.attr_names.size(); ++i)
      StrAppend(&names, "\n", View(definition.op.attrs()[i]->name), " ", definition.attr_names[i]);
    for (const auto& [input, length] : definition.length_names)
      StrAppend(&names, "\n", input, " ", length);
    return OkStatus();
  }));
  receive(status.code(), status.ok() ? names.c_str() : MessageOf(status).c_str());
}
