// The library's one export, which opforge.tensorflow calls: it makes an op known to TensorFlow.

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "bridges/tensorflow/node.h"

namespace opforge::bridges::tf {
namespace {

constexpr int kNodeOp = 2;  // The number of the field in a NodeDef.

// What has been registered, by its name in TensorFlow, which never forgets one.
class Definitions {
 public:
  static Definitions& Get() {
    static auto* const definitions = new Definitions;
    return *definitions;
  }

  // An op is registered under its unique name, and the first interface that it has under its plain
  // name too. So a graph that was saved after any reload loads in a new process. Gives the names
  // that stand for this interface, the plain one first.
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
      if (definition == nullptr) return errors::Internal("the node's op is none of OpForge's");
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
    // A shape callback can tell neither its op nor most attrs, so the Python function sets shapes.
    api.OpDefinitionBuilderSetShapeInferenceFunction(op, api.ShapeInferenceContextSetUnknownShape);
    api.RegisterOpDefinition(op, ThreadStatus());
    CheckStatus();

    api.RegisterKernelBuilder(
        name.c_str(), api.NewKernelBuilder(name.c_str(), "CPU", NewKernel, Compute, DeleteKernel),
        ThreadStatus());
    CheckStatus();
  }

  std::mutex adding_;
  std::mutex mutex_;  // For `by_name_`. It is never held in a call to TensorFlow.
  std::map<std::string, const Definition> by_name_;
};

}  // namespace
}  // namespace opforge::bridges::tf

// Registers the op with this name, which must have no Ref or resource arguments, with the
// TensorFlow that `tensorflow`, a handle from dlopen, leads to. Calls `receive` once, with a
// failure's code and message or else with OF_OK and lines of words: the op's names in TensorFlow,
// and then for each attr its own name and TensorFlow's, and for each optional input its name and
// that of the attr which says whether it is given.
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
