#include "client/python/native/operand.h"

#include <nanobind/ndarray.h>

#include <vector>

#include "client/python/native/arrays.h"
#include "client/python/native/device_array.h"
#include "client/python/native/handles.h"
#include "client/python/native/numpy.h"
#include "opforge/base/foreign_types.h"

namespace opforge::python {
namespace {

// Imports a DLPack tensor of a type that NumPy lacks, which NumPy's from_dlpack would refuse.
// Returns null if `value` has any other type.
nb::object FromDlpackOfOtherType(nb::handle value) {
  using Imported = nb::ndarray<nb::ro, nb::device::cpu>;
  // Export the capsule here. Given the object itself, nanobind would bypass a refusal to export.
  const nb::object exported = nb::steal(PyObject_CallMethod(value.ptr(), "__dlpack__", nullptr));
  if (!exported.is_valid()) {
    PyErr_Clear();
    return {};
  }
  auto imported = std::make_unique<Imported>();
  if (!nb::try_cast(exported, *imported, false)) return {};
  const DataType dtype = FromDlpackType(imported->dtype());
  if (dtype == DT_INVALID || !detail::ForeignNamesOf(dtype).npy.empty()) return {};
  std::vector<npy_intp> strides;
  for (size_t d = 0; d < imported->ndim(); ++d)
    strides.push_back(imported->stride(d) * DataTypeSize(dtype));
  nb::object array = Own(PyArray_NewFromDescr(
      &PyArray_Type, NewDescr(dtype), static_cast<int>(imported->ndim()), imported->shape_ptr(),
      strides.data(), const_cast<void*>(imported->data()), 0, nullptr));
  nb::capsule owner(imported.release(), [](void* p) noexcept { delete static_cast<Imported*>(p); });
  if (PyArray_SetBaseObject(AsArray(array), owner.release().ptr()) < 0) throw nb::python_error();
  return array;
}

nb::object FromDlpack(nb::handle value) {
  if (nb::isinstance<DeviceArray>(value)) return nb::borrow(value);
  try {
    if (nb::object array = ImportFromGpu(value); array.is_valid()) return array;
    return nb::module_::import_("numpy").attr("from_dlpack")(value);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    if (nb::object array = FromDlpackOfOtherType(value); array.is_valid()) return array;
    Refuse(kWrongType, "this ", nb::type_name(value.type()).c_str(),
           " cannot be read as an array in the CPU's memory or a GPU's: ",
           nb::str(error.value()).c_str());
  }
}

// PyTorch may negate, conjugate or zero a tensor by setting a flag, which DLPack does not carry.
nb::object WithTrueElements(nb::handle value) {
  if (!nb::hasattr(value, "resolve_neg")) return nb::borrow(value);
  if (nb::cast<bool>(value.attr("_is_zerotensor")()))
    return value.attr("new_zeros")(value.attr("shape"));
  return value.attr("resolve_conj")().attr("resolve_neg")();
}

// Converts a value to an array, a DeviceArray or a literal.
nb::object Normalize(nb::handle value) {
  if (PyArray_Check(value.ptr()) || Literal::IsLiteral(value)) return nb::borrow(value);
  if (PyArray_IsScalar(value.ptr(), Generic)) return Own(PyArray_FROM_O(value.ptr()));
  if (PyRange_Check(value.ptr())) return nb::tuple(value);
  if (nb::hasattr(value, "__dlpack__")) return FromDlpack(WithTrueElements(value));
  if (PyObject_CheckBuffer(value.ptr()) != 0 || nb::hasattr(value, "__array__") ||
      nb::hasattr(value, "__array_interface__")) {
    return Own(PyArray_FROM_O(value.ptr()));
  }
  Refuse(kWrongType, "expected an array, a number, text or a nested list, but got ",
         Describe(value));
}

}  // namespace

Operand::Operand(nb::handle value) : given_(nb::borrow(value)) {
  if (!PyArray_Check(value.ptr()) && nb::isinstance<OutputHandle>(value)) {
    object_ = nb::borrow(value);
    dtype_ = nb::cast<const OutputHandle&>(value).dtype();
    is_in_graph_ = true;
    return;
  }
  object_ = Normalize(value);
  if (PyArray_Check(object_.ptr())) {
    RefuseIfMasked(object_);
    dtype_ = NumericTypeOf(PyArray_DESCR(AsArray(object_)));
  } else if (nb::isinstance<DeviceArray>(object_)) {
    on_device_ = &nb::cast<const DeviceArray&>(object_).tensor;
    dtype_ = on_device_->dtype();
  }
  if (dtype_ == DT_INVALID) dtype_ = literal_.emplace(object_).dtype();
}

OF_Device* Operand::device() const {
  return on_device_ == nullptr ? nullptr : DeviceOf(on_device_->abi());
}

Tensor Operand::ToTensor(DataType dtype) const {
  if (on_device_ != nullptr) return *on_device_;
  if (is_in_graph_) {
    Refuse(kWrongType,
           "expected a value, but got a tensor of a graph, which has one only in a run");
  }
  return literal_ ? literal_->ToTensor(dtype_ != DT_INVALID ? dtype_ : dtype) : Borrow(object_);
}

Tensor Operand::ToInput(DataType dtype, const OF_ArgInfo& input) const {
  const bool is_array = !literal_ && PyArray_Check(object_.ptr());
  Tensor view =
      is_array && (input.is_strided != 0 || input.is_mutable != 0) ? BorrowView(object_) : Tensor();
  if (input.is_mutable == 0) return view.dtype() != DT_INVALID ? view : ToTensor(dtype);
  if (!object_.is(given_) || literal_) {
    Refuse(kWrongType, "it is changed in place, so it must be a NumPy array of numbers, but got ",
           Describe(given_), ". The op would change only a copy of that value");
  }
  if (on_device_ != nullptr) return *on_device_;
  if (!PyArray_ISWRITEABLE(AsArray(object_)))
    Refuse(kWrongValue, "it is changed in place, but the array is read-only");
  if (view.dtype() == DT_INVALID)
    Refuse(
        kWrongValue,
        "it is changed in place, so its elements must be aligned and in this machine's byte order");
  return view;
}

nb::object Operand::ToObject(DataType dtype) const {
  return literal_ ? ToArray(&ToTensor(dtype).abi()) : object_;
}

Tensor ReadTensor(nb::handle value, DataType dtype) {
  Tensor tensor = ReadTensorAnywhere(value, dtype);
  return DeviceOf(tensor.abi()) == nullptr ? tensor : CopyTo(nullptr, tensor);
}

Tensor ReadTensorAnywhere(nb::handle value, DataType dtype) {
  const Operand operand(value);
  if (dtype == DT_INVALID)
    return operand.ToTensor(static_cast<DataType>(OF_ChooseType(operand.abi())));
  if (operand.dtype() != DT_INVALID && operand.dtype() != dtype) {
    RefuseToCast(operand.dtype(), dtype);
  }
  return operand.ToTensor(dtype);
}

void RefuseToCast(DataType actual, DataType expected) {
  const bool can_cast = !detail::IsText(actual) && !detail::IsText(expected);
  Refuse(kWrongType, "expected ", NumpyName(expected), ", but got ", NumpyName(actual),
         can_cast ? StrCat(". Arrays are never cast silently: use .astype('", NumpyName(expected),
                           "'), or opforge.ops.cast")
                  : "");
}

OPFORGE_BINDING(Operand, m) {
  m.def(
      "as_array",
      [](nb::handle value, nb::handle dtype) {
        return CopyToArray(
            ReadTensor(value, dtype.is_none() ? DT_INVALID : ReadDataType(dtype)).abi());
      },
      nb::arg("value").none(), nb::arg("dtype").none());
  m.def(
      "constant_attrs",
      [](nb::handle value, nb::handle dtype) {
        Tensor tensor = ReadTensor(value, dtype.is_none() ? DT_INVALID : ReadDataType(dtype));
        nb::dict attrs;
        attrs["dtype"] = ToDtype(tensor.dtype());
        attrs["value"] = ToArray(&tensor.abi());
        return attrs;
      },
      nb::arg("value").none(), nb::arg("dtype").none());
  m.def("type_name",
        [](const OutputHandle& output) { return nb::str(NumpyName(output.dtype()).c_str()); });
  m.def(
      "as_dtype", [](nb::handle dtype) { return ToDtype(ReadDataType(dtype)); },
      nb::arg("dtype").none());
}

}  // namespace opforge::python
