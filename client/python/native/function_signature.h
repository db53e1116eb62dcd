// An op as a Python function. It converts a call's arguments to tensors and attrs, and the output
// tensors to the call's result.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_FUNCTION_SIGNATURE_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_FUNCTION_SIGNATURE_H_

#include <vector>

#include "client/python/native/attrs.h"
#include "client/python/native/handles.h"
#include "client/python/native/operand.h"

namespace opforge::python {

// A call's input tensors, with the types that they have or will get.
struct Inputs {
  bool AnyIsInGraph() const;

  std::vector<Operand> operands;
  detail::Signature use;  // It has no attrs.
};

// The parameters are the op's inputs, its required attrs, its optional attrs, and `name`. A call's
// `values` has one object for each parameter, or null where an optional parameter is left out or
// None. For the bridges, a random op has its seed as one more optional input.
class FunctionSignature {
 public:
  // `layout` is an opforge._wrapper.Layout.
  explicit FunctionSignature(nb::handle layout);

  const OF_Op* op() const { return op_.get(); }
  const OF_OpInfo& info() const { return *info_; }
  size_t num_inputs() const { return inputs_.size(); }
  const OF_ArgInfo& input(size_t argument) const { return *inputs_[argument]; }
  size_t num_parameters() const { return parameters_.size(); }
  // Whether each input is one tensor that is always given, and that the op does not change.
  bool has_plain_inputs() const { return has_plain_inputs_; }
  // Returns the attr for each parameter after the inputs, except `name`.
  const std::vector<const OF_AttrInfo*>& attrs() const { return attrs_; }

  // Matches the arguments of a vectorcall to the parameters, and fills `values`.
  void Match(PyObject* const* arguments, size_t num_positional, PyObject* keywords,
             PyObject** values) const;
  Inputs ReadInputs(PyObject* const* values) const;
  AttrList ReadAttrs(PyObject* const* values) const;

  // Names an input for a message, as in "add_n(): input 'inputs[2]'".
  std::string NameInput(size_t argument, int32_t index) const;
  // Calls `convert` for each input tensor. If `convert` refuses a tensor, the error names it.
  template <typename Convert>
  void ForEachInput(Span<int32_t> argument_sizes, Convert convert) const {
    size_t index = 0;
    for (size_t argument = 0; argument < num_inputs(); ++argument) {
      for (int32_t i = 0; i < argument_sizes[argument]; ++i) {
        InContext([&] { return NameInput(argument, i); }, [&] { convert(index++, argument); });
      }
    }
  }

  // Refuses types that the op does not take, in Python's terms. The host would refuse them too.
  void CheckTypes(const detail::Signature& use) const;

  // The type that each of the input tensors must have.
  std::vector<OF_TypeChoice> ChooseTypes(const detail::Signature& use,
                                         const std::vector<OF_Operand>& operands) const;

  // Whether an in-place call returns its first output tensor alone, with no list or tuple.
  bool returns_one_tensor() const { return returns_one_tensor_; }
  // Returns None, a tensor, a list of tensors, or a named tuple of tensors and lists. A call that
  // has changed its mutable inputs `in_place` does not return their new values.
  nb::object Pack(const OF_Node& node, const nb::list& tensors, bool in_place) const;

 private:
  size_t FindParameter(PyObject* keyword) const;

  OpHandle op_;
  const OF_OpInfo* info_;
  std::string function_;
  std::vector<nb::object> parameters_;  // Their names, interned.
  std::vector<const OF_AttrInfo*> attrs_;
  std::vector<const OF_ArgInfo*> inputs_;
  std::vector<uint8_t> is_required_;  // For each parameter.
  size_t num_results_ = 0;            // Excludes the new values of mutable inputs.
  nb::object tuple_type_, in_place_tuple_type_;
  bool has_plain_inputs_ = false;
  bool returns_one_tensor_ = false;
};

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_FUNCTION_SIGNATURE_H_
