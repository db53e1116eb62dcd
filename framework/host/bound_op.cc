#include "framework/host/bound_op.h"

#include <algorithm>
#include <utility>

#include "framework/host/host_table.h"
#include "framework/host/read_only.h"
#include "framework/host/spec/attrs.h"
#include "framework/host/spec/suggest.h"
#include "opforge/base/errors.h"

namespace opforge::host {
namespace {

// As in "there is no attr 'kk'. Did you mean 'k'? The op's attrs are: T, k".
template <typename Defs>
Status NoSuch(std::string_view what, std::string_view name, const Defs& defs) {
  std::vector<std::string_view> names;
  for (const auto& def : defs) names.push_back(def.name);
  return errors::InvalidArgument("there is no ", what, " '", name, "'.", Suggest(name, names),
                                 names.empty()
                                     ? StrCat(" The op has no ", what, "s")
                                     : StrCat(" The op's ", what, "s are: ", StrJoin(names, ", ")));
}

}  // namespace

// Fills in a BoundOp's attrs and types from its signature.
class BoundOp::Binder {
 public:
  Binder(BoundOp* bound, Signature signature)
      : bound_(*bound),
        def_(bound->def()),
        signature_(std::move(signature)),
        decided_by_(def_.attrs.size(), -1) {}

  Status Run() {
    OPFORGE_RETURN_IF_ERROR(PlaceInputs());
    OPFORGE_RETURN_IF_ERROR(TakeGivenAttrs());
    for (size_t i = 0; i < def_.inputs.size(); ++i)
      OPFORGE_RETURN_IF_ERROR(InferAttrs(static_cast<int>(i)));
    OPFORGE_RETURN_IF_ERROR(CompleteAttrs());
    OPFORGE_RETURN_IF_ERROR(PlaceOutputs());
    bound_.PointAtTypes();
    const auto is_left_out = [&](const ArgDef& input) {
      return input.is_optional && bound_.ranges_[&input - def_.inputs.data()].size() == 0;
    };
    if (bound_.has_seed_ || std::any_of(def_.inputs.begin(), def_.inputs.end(), is_left_out))
      bound_.declared_ = bound_.MakeDeclared();
    return OkStatus();
  }

 private:
  // Removes the seed's argument from the end, and appends any trailing optional inputs that the
  // caller omitted.
  void CompleteArguments() {
    std::vector<int32_t>& sizes = signature_.argument_sizes;
    if (def_.is_random && sizes.size() == def_.inputs.size() + 1 &&
        (sizes.back() == 0 || sizes.back() == 1)) {
      bound_.has_seed_ = sizes.back() == 1;
      sizes.pop_back();
    }
    const auto missing = def_.inputs.begin() + std::min(sizes.size(), def_.inputs.size());
    if (std::all_of(missing, def_.inputs.end(), [](const ArgDef& arg) { return arg.is_optional; }))
      sizes.insert(sizes.end(), def_.inputs.end() - missing, 0);
  }

  Status PlaceInputs() {
    CompleteArguments();
    if (signature_.argument_sizes.size() != def_.inputs.size()) {
      return errors::InvalidArgument(
          "the op takes ", def_.inputs.size(), " input", def_.inputs.size() == 1 ? "" : "s", " (",
          StrJoin(def_.inputs, ", ", [](const ArgDef& arg) { return arg.name; }),
          "), but was given ", signature_.argument_sizes.size());
    }
    bound_.ranges_.reserve(def_.inputs.size() + def_.outputs.size());
    for (size_t i = 0; i < def_.inputs.size(); ++i) {
      const int32_t size = signature_.argument_sizes[i];
      if (!def_.inputs[i].is_list() && size != 1 && !(def_.inputs[i].is_optional && size == 0)) {
        return errors::InvalidArgument("input '", def_.inputs[i].name,
                                       "' is one tensor, but was given ", size);
      }
      OPFORGE_RETURN_IF_ERROR(AddRange(def_.inputs[i], size, &bound_.num_inputs));
    }
    if (bound_.has_seed_) ++bound_.num_inputs;
    if (signature_.input_types.size() != static_cast<size_t>(bound_.num_inputs)) {
      return errors::InvalidArgument("the inputs are ", bound_.num_inputs, " tensors, but ",
                                     signature_.input_types.size(), " were given");
    }
    bound_.types_ = std::move(signature_.input_types);
    for (int i = 0; i < bound_.num_inputs; ++i) {
      if (!detail::IsValidType(bound_.input_type(i))) {
        return errors::InvalidArgument("input '", bound_.InputName(i), "' has no valid type");
      }
      if (bound_.IsSeed(i) && bound_.input_type(i) != DT_INT32) {
        return errors::InvalidArgument("the seed must have type int32, but has type ",
                                       bound_.input_type(i));
      }
    }
    return OkStatus();
  }

  Status AddRange(const ArgDef& arg, int64_t size, int32_t* count) {
    if (size < 0 || size > kMaxTensors - *count) {
      return errors::InvalidArgument("'", arg.name, "' cannot be ", size,
                                     " tensors: an op has at most ", kMaxTensors,
                                     " inputs, and as many outputs");
    }
    bound_.ranges_.push_back({*count, static_cast<int32_t>(*count + size)});
    *count = bound_.ranges_.back().end;
    return OkStatus();
  }

  Status TakeGivenAttrs() {
    bound_.attrs_.resize(def_.attrs.size());
    for (auto& [name, value] : signature_.attrs) {
      const int index = def_.FindAttr(name);
      const AttrValue* earlier = bound_.FindAttr(name);
      if (earlier != nullptr && earlier->kind() != 0) {
        return errors::InvalidArgument("attr '", name, "' is given twice");
      }
      if (index >= 0) {
        OPFORGE_RETURN_IF_ERROR(ConformAttr(def_.attrs[index], &value));
        bound_.attrs_[index] = std::move(value);
      } else if (name[0] == '_') {
        // Store a double note as a float: a note has no spec, and graph files have only floats.
        if (value.kind() == OF_ATTR_DOUBLE) {
          AttrDef as_float;
          as_float.name = name, as_float.kind = OF_ATTR_FLOAT, as_float.is_list = value.is_list();
          OPFORGE_RETURN_IF_ERROR(ConformAttr(as_float, &value));
        }
        bound_.notes_.emplace_back(std::move(name), std::move(value));
      } else {
        return NoSuch("attr", name, def_.attrs);
      }
    }
    return OkStatus();
  }

  Status InferAttrs(int argument) {
    const ArgDef& arg = def_.inputs[argument];
    const Range range = bound_.input_range(argument);
    const auto argument_name = [&](int index) { return def_.inputs[index].name; };
    for (int i = range.begin; arg.is_mutable && i < range.end; ++i) {
      if (!detail::IsText(bound_.input_type(i))) continue;
      return errors::InvalidArgument("input '", bound_.InputName(i),
                                     "' is mutable, so it must hold numbers");
    }
    if (arg.length_attr >= 0) {
      OPFORGE_RETURN_IF_ERROR(
          Decide(arg.length_attr, range.size(), "length", argument, argument_name));
    }
    if (arg.type_list_attr >= 0) {
      const Span<DataType> types(bound_.types_.data() + range.begin, range.size());
      return Decide(arg.type_list_attr, types, "types", argument, argument_name);
    }
    for (int i = range.begin; i < range.end; ++i) {
      if (arg.type_attr >= 0) {
        OPFORGE_RETURN_IF_ERROR(Decide(arg.type_attr, bound_.input_type(i), "type", i,
                                       [&](int index) { return bound_.InputName(index); }));
      } else if (bound_.input_type(i) != arg.type) {
        return errors::InvalidArgument("input '", bound_.InputName(i), "' must have type ",
                                       arg.type, ", but has type ", bound_.input_type(i));
      }
    }
    return OkStatus();
  }

  // Sets an attr to the value that the input `source` implies, or fails if the attr has another
  // value. `name_of` names an input for messages.
  template <typename NameOf>
  Status Decide(int index, AttrValue value, std::string_view what, int source, NameOf name_of) {
    const AttrDef& attr = def_.attrs[index];
    AttrValue& decided = bound_.attrs_[index];
    if (decided.kind() == 0) {
      const Status status = ConformAttr(attr, &value);
      if (!status.ok()) {
        return errors::InvalidArgument(status.message(), " (it is the ", what, " of input '",
                                       name_of(source), "')");
      }
      decided = std::move(value);
      decided_by_[index] = source;
    } else if (!SameAttr(decided, value)) {
      const std::string other =
          decided_by_[index] < 0
              ? StrCat("attr '", attr.name, "' is ", AttrToString(decided))
              : StrCat("input '", name_of(decided_by_[index]), "' has ", what, " ",
                       AttrToString(decided), ", and both must be ", attr.name);
      return errors::InvalidArgument("input '", name_of(source), "' has ", what, " ",
                                     AttrToString(value), ", but ", other);
    }
    return OkStatus();
  }

  Status CompleteAttrs() {
    for (size_t i = 0; i < def_.attrs.size(); ++i) {
      AttrValue& value = bound_.attrs_[i];
      if (value.kind() == 0) value = def_.attrs[i].default_value;
      if (value.kind() == 0) {
        return errors::InvalidArgument(
            "attr '", def_.attrs[i].name,
            "' has no default, and was not given. The op's attrs are: ",
            StrJoin(def_.attrs, "; ", [](const AttrDef& attr) { return attr.spec; }));
      }
      if (value.kind() == OF_ATTR_TENSOR) {
        std::vector<Tensor> tensors(value.tensors().begin(), value.tensors().end());
        for (Tensor& tensor : tensors) MarkReadOnly(&tensor.abi());
        value = value.is_list() ? AttrValue(tensors) : AttrValue(tensors[0]);
      }
    }
    return OkStatus();
  }

  Status PlaceOutputs() {
    std::vector<DataType>& types = bound_.types_;
    for (const ArgDef& arg : def_.outputs) {
      if (arg.type_list_attr >= 0) {
        const AttrValue& list = bound_.attr(arg.type_list_attr);
        OPFORGE_RETURN_IF_ERROR(AddRange(arg, list.size(), &bound_.num_outputs));
        types.insert(types.end(), list.types().begin(), list.types().end());
      } else {
        const int64_t size = arg.is_mutable         ? bound_.input_range(arg.mutated_input).size()
                             : arg.length_attr >= 0 ? bound_.attr(arg.length_attr).ints()[0]
                                                    : 1;
        OPFORGE_RETURN_IF_ERROR(AddRange(arg, size, &bound_.num_outputs));
        types.insert(types.end(), size,
                     arg.type_attr >= 0 ? bound_.attr(arg.type_attr).types()[0] : arg.type);
      }
      if (!arg.is_mutable) bound_.num_results_ = bound_.num_outputs;
    }
    return OkStatus();
  }

  BoundOp& bound_;
  const OpDef& def_;
  Signature signature_;
  std::vector<int> decided_by_;  // For each attr, the input that decided it, or -1.
};

BoundOp::BoundOp(std::shared_ptr<const Op> op, std::string node_name)
    : OF_Node{}, registered_(std::move(op)), node_name_(std::move(node_name)) {
  struct_size = sizeof(OF_Node);
  host = &kHostTable;
  this->op = detail::ToAbi(def().name);
  name = node_name_.empty() ? this->op : detail::ToAbi(node_name_);
}

Status BoundOp::Bind(std::shared_ptr<const Op> op, std::string node_name, Signature signature,
                     std::shared_ptr<const BoundOp>* bound) {
  const std::shared_ptr<BoundOp> made(new BoundOp(std::move(op), std::move(node_name)));
  const Status status = Binder(made.get(), std::move(signature)).Run();
  if (!status.ok()) return made->Blame(status);
  *bound = made;
  return OkStatus();
}

void BoundOp::PointAtTypes() {
  input_types = reinterpret_cast<const int32_t*>(types_.data());
  output_types = input_types + num_inputs;
}

std::unique_ptr<const BoundOp> BoundOp::MakeDeclared() const {
  std::unique_ptr<BoundOp> view(new BoundOp(registered_, node_name_));
  for (size_t i = 0; i < def().inputs.size(); ++i) {
    const int32_t begin = view->num_inputs;
    view->types_.insert(view->types_.end(), types_.begin() + ranges_[i].begin,
                        types_.begin() + ranges_[i].end);
    if (def().inputs[i].is_optional && ranges_[i].size() == 0) view->types_.push_back(DT_INVALID);
    view->num_inputs = static_cast<int32_t>(view->types_.size());
    view->ranges_.push_back({begin, view->num_inputs});
  }
  view->types_.insert(view->types_.end(), types_.begin() + num_inputs, types_.end());
  view->ranges_.insert(view->ranges_.end(), ranges_.begin() + def().inputs.size(), ranges_.end());
  view->num_outputs = num_outputs;
  view->num_results_ = num_results_;
  view->attrs_ = attrs_;
  view->notes_ = notes_;
  view->PointAtTypes();
  return view;
}

int BoundOp::GivenInput(int declared_index) const {
  if (declared_ == nullptr) return declared_index;
  if (declared_->input_type(declared_index) == DT_INVALID) return -1;
  const int argument = declared_->ArgumentOf(false, declared_index);
  return input_range(argument).begin + declared_index - declared_->input_range(argument).begin;
}

int BoundOp::MutatedInput(int output) const {
  const int argument = ArgumentOf(true, output);
  const Range inputs = input_range(def().outputs[argument].mutated_input);
  return inputs.begin + output - output_range(argument).begin;
}

const ArgDef& BoundOp::input_argument(int index) const {
  static const ArgDef* const kSeed = [] {
    auto* seed = new ArgDef;
    seed->name = "random_seed";
    seed->type = DT_INT32;
    return seed;
  }();
  return IsSeed(index) ? *kSeed : def().inputs[ArgumentOf(false, index)];
}

Signature BoundOp::signature() const {
  Signature signature = {{}, {types_.begin(), types_.begin() + num_inputs}, notes_};
  for (size_t i = 0; i < def().inputs.size(); ++i)
    signature.argument_sizes.push_back(ranges_[i].size());
  if (has_seed_) signature.argument_sizes.push_back(1);
  for (size_t i = 0; i < attrs_.size(); ++i)
    signature.attrs.emplace_back(def().attrs[i].name, attrs_[i]);
  return signature;
}

Status BoundOp::Rebind(std::shared_ptr<const Op> other,
                       std::shared_ptr<const BoundOp>* bound) const {
  const auto is_dropped = [&](const auto& given) {
    const int index = def().FindAttr(given.first);
    if (index < 0 || other->def().FindAttr(given.first) >= 0) return false;
    const AttrDef& attr = def().attrs[index];
    return attr.inferred || SameAttr(given.second, attr.default_value);
  };
  Signature same = signature();
  if (has_seed_ && other->def().inputs.size() > def().inputs.size()) {
    same.argument_sizes.insert(same.argument_sizes.end() - 1,
                               other->def().inputs.size() - def().inputs.size(), 0);
  }
  AttrList& attrs = same.attrs;
  attrs.erase(std::remove_if(attrs.begin(), attrs.end(), is_dropped), attrs.end());
  return Bind(std::move(other), node_name_, std::move(same), bound);
}

const AttrValue* BoundOp::FindAttr(std::string_view attr_name) const {
  if (const int index = def().FindAttr(attr_name); index >= 0) return &attrs_[index];
  for (const auto& [note, value] : notes_) {
    if (note == attr_name) return &value;
  }
  return nullptr;
}

Status BoundOp::FindAttr(std::string_view attr_name, int32_t kind, bool is_list,
                         const OF_AttrValue** value) const {
  const AttrValue* found = FindAttr(attr_name);
  if (found == nullptr) return NoSuch("attr", attr_name, def().attrs);
  if (kind != 0 && (found->kind() != kind || found->is_list() != is_list)) {
    return errors::InvalidArgument("attr '", attr_name, "' is of kind ",
                                   AttrKindName(found->kind(), found->is_list()),
                                   ", but was read as ", AttrKindName(kind, is_list));
  }
  if (const int index = def().FindAttr(attr_name); index >= 0)
    attrs_read_.fetch_or(AttrBit(index), std::memory_order_relaxed);
  *value = &found->abi();
  return OkStatus();
}

Status BoundOp::FindArgument(bool is_output, std::string_view argument_name, Range* range) const {
  const std::vector<ArgDef>& args = is_output ? def().outputs : def().inputs;
  for (int i = 0; i < static_cast<int>(args.size()); ++i) {
    if (args[i].name != argument_name) continue;
    *range = is_output ? output_range(i) : input_range(i);
    return OkStatus();
  }
  return NoSuch(is_output ? "output" : "input", argument_name, args);
}

int BoundOp::ArgumentOf(bool is_output, int index) const {
  int argument = 0;
  while ((is_output ? output_range(argument) : input_range(argument)).end <= index) ++argument;
  return argument;
}

std::string BoundOp::TensorName(bool is_output, int index) const {
  const int argument = ArgumentOf(is_output, index);
  const ArgDef& arg = (is_output ? def().outputs : def().inputs)[argument];
  const Range range = is_output ? output_range(argument) : input_range(argument);
  return arg.is_list() ? StrCat(arg.name, "[", index - range.begin, "]") : arg.name;
}

Status BoundOp::Blame(const Status& status) const {
  // If an op calls itself, its name appears only once in the message.
  if (node_name_.empty() && status.message().rfind(def().name + ": ", 0) == 0) return status;
  return node_name_.empty() ? errors::InContext(status, def().name)
                            : errors::InContext(status, def().name, " (node \"", node_name_, "\")");
}

}  // namespace opforge::host
