#include "client/python/native/device_array.h"

#include <nanobind/ndarray.h>

#include <memory>
#include <vector>

#include "client/python/native/arrays.h"
#include "client/python/native/handles.h"
#include "client/python/native/numpy.h"
#include "client/python/native/operand.h"
#include "opforge/base/foreign_types.h"

namespace opforge::python {
namespace {

constexpr int kCuda = nb::device::cuda::value;

nb::dlpack::dtype DlpackType(DataType dtype) {
  const int code = detail::ForeignNamesOf(dtype).dlpack - 1;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * DataTypeSize(dtype)), 1};
}

// The owner's allocator does not know OpForge's stream, so the stream is synchronised before the
// memory is given back.
struct ImportedBuffer : OF_Buffer {
  static void Release(OF_Buffer* buffer) {
    OF_DeleteStatus(OF_SynchronizeStream(static_cast<OF_Device*>(buffer->device), nullptr));
    delete static_cast<ImportedBuffer*>(buffer);
  }

  nb::ndarray<nb::ro, nb::c_contig> array;
};

std::string NameOf(const OF_Device* device) {
  return StrCat(View(OF_DeviceType(device)), ":", OF_DeviceIndex(device));
}

nb::tuple DlpackDevice(const DeviceArray& self) {
  const OF_Device* device = DeviceOf(self.tensor.abi());
  if (View(OF_DeviceType(device)) != "GPU") {
    throw nb::buffer_error(StrCat("DLPack has no number for ", NameOf(device)).c_str());
  }
  return nb::make_tuple(kCuda, OF_DeviceIndex(device));
}

// In DLPack, the stream None or 1 is CUDA's default stream, and -1 asks for no ordering.
nb::object Export(nb::handle self, nb::handle stream, const nb::kwargs& options) {
  const auto& array = nb::cast<const DeviceArray&>(self);
  const OF_Tensor& tensor = array.tensor.abi();
  const int index = nb::cast<int>(DlpackDevice(array)[1]);
  const intptr_t number = stream.is_none() ? 1 : nb::cast<intptr_t>(stream);
  if (number != -1 && tensor.buffer->release == ImportedBuffer::Release) {
    CheckWithoutGil([&] { return OF_SynchronizeStream(DeviceOf(tensor), nullptr); });
  } else if (number != -1) {
    Check(OF_ShareTensorWithStream(&tensor, reinterpret_cast<void*>(number)));
  }
  const Span<int64_t> sizes = array.tensor.shape().dim_sizes();
  const std::vector<size_t> shape(sizes.begin(), sizes.end());
  const nb::ndarray<nb::array_api> view(tensor.data, shape.size(), shape.data(), self, nullptr,
                                        DlpackType(array.tensor.dtype()), kCuda, index);
  return nb::cast(view).attr("__dlpack__")(**options);
}

}  // namespace

DataType FromDlpackType(nb::dlpack::dtype given) {
  for (const DataType dtype : detail::kAllDataTypes) {
    if (!detail::IsText(dtype) && DlpackType(dtype) == given) return dtype;
  }
  return DT_INVALID;
}

OF_Device* FindDevice(nb::handle name) {
  const OF_String text = TextOf(name);
  OF_Device* device = nullptr;
  CheckWithoutGil([&] { return OF_FindDevice(text, &device); });
  return device;
}

Tensor CopyTo(OF_Device* device, const Tensor& tensor) {
  Tensor copy;
  CheckWithoutGil([&] { return OF_CopyTensorTo(device, &tensor.abi(), &copy.abi()); });
  return copy;
}

nb::object ImportFromGpu(nb::handle value) {
  if (!nb::hasattr(value, "__dlpack_device__")) return {};
  const nb::object place = value.attr("__dlpack_device__")();
  if (!place[0].equal(nb::int_(kCuda))) return {};
  OF_Device* device = FindDevice(nb::str("GPU:{}").format(place[1]));
  void* stream = nullptr;
  Check(OF_DeviceStream(device, &stream));
  const nb::object capsule =
      nb::module_::import_("opforge._frameworks")
          .attr("export_from_gpu")(value, reinterpret_cast<intptr_t>(stream));

  std::unique_ptr<ImportedBuffer> buffer(
      new ImportedBuffer{{sizeof(OF_Buffer), 0, 1, ImportedBuffer::Release, device}, {}});
  if (!nb::try_cast(capsule, buffer->array, /*convert=*/false)) {
    Refuse(kWrongValue, "an array on a GPU must be contiguous, in row-major order");
  }
  DeviceArray imported;
  OF_Tensor& abi = imported.tensor.abi();
  abi.dtype = FromDlpackType(buffer->array.dtype());
  if (abi.dtype == DT_INVALID)
    Refuse(kWrongType, "OpForge has no type for the elements of this array on a GPU");
  new (&abi.shape) TensorShape(Span<int64_t>(buffer->array.shape_ptr(), buffer->array.ndim()));
  abi.data = const_cast<void*>(buffer->array.data());
  abi.buffer = buffer.release();
  return nb::cast(std::move(imported));
}

OPFORGE_BINDING(DeviceArray, m) {
  const auto shape_of = [](const DeviceArray& self) {
    nb::list sizes;
    for (int64_t size : self.tensor.shape().dim_sizes()) sizes.append(size);
    return nb::tuple(sizes);
  };
  nb::class_<DeviceArray>(m, "DeviceArray",
                          "An array in an accelerator's memory. Other libraries take it by DLPack.")
      .def_prop_ro("shape", shape_of)
      .def_prop_ro("dtype", [](const DeviceArray& self) { return ToDtype(self.tensor.dtype()); })
      .def_prop_ro("device",
                   [](const DeviceArray& self) {
                     return nb::str(NameOf(DeviceOf(self.tensor.abi())).c_str());
                   })
      .def(
          "numpy",
          [](const DeviceArray& self) { return ToArray(&CopyTo(nullptr, self.tensor).abi()); },
          "A copy in the CPU's memory.")
      .def("__array__",
           [](const DeviceArray& /*self*/, const nb::args&, const nb::kwargs&) {
             Refuse(kWrongType, "a DeviceArray is never copied silently: call its numpy()");
           })
      .def("__dlpack_device__", DlpackDevice)
      .def("__dlpack__", Export, nb::kw_only(), nb::arg("stream") = nb::none(), nb::arg("options"))
      .def("__repr__", [](nb::handle self) {
        return nb::str("<opforge.DeviceArray shape={0.shape} dtype={0.dtype} on {0.device}>")
            .format(self);
      });

  m.def("to_device", [](nb::handle value, nb::handle device) {
    OF_Device* found = FindDevice(device);
    return ToArray(&CopyTo(found, ReadTensorAnywhere(value)).abi());
  });
  m.def("list_devices", [] {
    std::vector<std::string> names;
    const auto receive = [](void* user, OF_String name) {
      static_cast<std::vector<std::string>*>(user)->emplace_back(View(name));
    };
    CheckWithoutGil([&] { return OF_ListDevices(receive, &names); });
    nb::list list;
    for (const std::string& name : names) list.append(ToStr(ToAbi(name)));
    return list;
  });
  m.def("placement", [](const SessionHandle& session) {
    std::vector<std::string> texts;
    const auto receive = [](void* user, const OF_Operation* node, OF_String device, OF_String why) {
      for (const OF_String text : {OF_OperationNode(node)->name, device, why}) {
        static_cast<std::vector<std::string>*>(user)->emplace_back(View(text));
      }
    };
    CheckWithoutGil([&] { return OF_SessionPlacement(session.session.get(), receive, &texts); });
    nb::list rows;
    for (size_t i = 0; i < texts.size(); i += 3) {
      rows.append(nb::make_tuple(ToStr(ToAbi(texts[i])), ToStr(ToAbi(texts[i + 1])),
                                 ToStr(ToAbi(texts[i + 2]))));
    }
    return rows;
  });
}

}  // namespace opforge::python
