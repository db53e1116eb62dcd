// Device and TensorOptions, and the guards that have nothing to do in a plugin.

#ifndef OPFORGE_COMPAT_TORCH_OPTIONS_H_
#define OPFORGE_COMPAT_TORCH_OPTIONS_H_

#include <cstdint>
#include <ostream>
#include <string>

#include "opforge/compat/torch/scalar.h"

namespace at {

// A tensor is on the CPU, on a GPU or on the Meta device. The other device types exist only so that
// sources which compare with them compile.
enum class DeviceType : int8_t {
  CPU,
  CUDA,
  HIP = 6,
  XLA = 9,
  XPU = 12,
  MPS,
  Meta,
  HPU,
  PrivateUse1 = 20,
  COMPILE_TIME_MAX_DEVICE_TYPES
};
inline constexpr DeviceType kCPU = DeviceType::CPU, kCUDA = DeviceType::CUDA,
                            kHIP = DeviceType::HIP;
inline constexpr DeviceType kXLA = DeviceType::XLA, kXPU = DeviceType::XPU, kMPS = DeviceType::MPS;
inline constexpr DeviceType kMeta = DeviceType::Meta, kPrivateUse1 = DeviceType::PrivateUse1;
using DeviceIndex = int8_t;

std::string DeviceTypeName(DeviceType type, bool lower_case = false);
std::ostream& operator<<(std::ostream& out, DeviceType type);

class Device {
 public:
  using Type = DeviceType;

  Device(DeviceType type, DeviceIndex index = -1) : type_(type), index_(index) {}
  // Reads "cpu", "meta", "cuda" or "cuda:1".
  Device(const std::string& name);

  DeviceType type() const { return type_; }
  DeviceIndex index() const { return index_; }
  bool has_index() const { return index_ >= 0; }
  bool is_cpu() const { return type_ == kCPU; }
  bool is_cuda() const { return type_ == kCUDA; }
  bool is_meta() const { return type_ == kMeta; }
  bool is_mps() const { return type_ == kMPS; }
  bool is_xpu() const { return type_ == kXPU; }
  bool is_privateuseone() const { return type_ == kPrivateUse1; }
  std::string str() const;

 private:
  DeviceType type_;
  DeviceIndex index_;
};

inline bool operator==(Device a, Device b) {
  return a.type() == b.type() && a.index() == b.index();
}
inline bool operator!=(Device a, Device b) { return !(a == b); }
std::ostream& operator<<(std::ostream& out, Device device);

enum class Layout : int8_t { Strided, Sparse };
inline constexpr Layout kStrided = Layout::Strided, kSparse = Layout::Sparse;

enum class MemoryFormat : int8_t { Contiguous, Preserve, ChannelsLast, ChannelsLast3d };
#define LEGACY_CONTIGUOUS_MEMORY_FORMAT ::at::MemoryFormat::Contiguous

enum class Backend { CPU, CUDA };

// What Tensor::type() returns: a device and a ScalarType, in the API before PyTorch 1.0.
class DeprecatedTypeProperties {
 public:
  DeprecatedTypeProperties(Device device, ScalarType type) : device_(device), type_(type) {}

  Device device() const { return device_; }
  DeviceType device_type() const { return device_.type(); }
  Backend backend() const { return is_cuda() ? Backend::CUDA : Backend::CPU; }
  bool is_cuda() const { return device_.is_cuda(); }
  bool is_sparse() const { return false; }
  ScalarType scalarType() const { return type_; }
  DeprecatedTypeProperties toScalarType(ScalarType type) const { return {device_, type}; }
  std::string toString() const { return str(DeviceTypeName(device_type()), type_, "Type"); }
  bool operator==(const DeprecatedTypeProperties& other) const {
    return device_type() == other.device_type() && type_ == other.type_;
  }
  bool operator!=(const DeprecatedTypeProperties& other) const { return !(*this == other); }

 private:
  Device device_;
  ScalarType type_;
};
using Type = DeprecatedTypeProperties;

inline Type CPU(ScalarType type) { return {kCPU, type}; }
inline Type CUDA(ScalarType type) { return {kCUDA, type}; }
inline std::ostream& operator<<(std::ostream& out, const Type& type) {
  return out << type.toString();
}

// An unset option is inherited from the other tensor in a function such as empty_like. Otherwise,
// the type is get_default_dtype() and the device is the CPU.
class TensorOptions {
 public:
  TensorOptions() = default;
  TensorOptions(nullopt_t) {}
  TensorOptions(ScalarType type) : dtype_(type) {}
  TensorOptions(TypeMeta type) : dtype_(type.toScalarType()) {}
  TensorOptions(Device device) : device_(device) {}
  TensorOptions(DeviceType device) : device_(device) {}
  TensorOptions(const char* device) : device_(Device(device)) {}
  TensorOptions(const Type& type) : dtype_(type.scalarType()), device_(type.device()) {}
  TensorOptions(Layout kind) { *this = layout(kind); }
  TensorOptions(MemoryFormat format) : memory_format_(format) {}

  TensorOptions dtype(optional<ScalarType> type) const {
    return With(&TensorOptions::dtype_, type);
  }
  template <typename T>
  TensorOptions dtype() const {
    return dtype(CppTypeToScalarType<T>::value);
  }
  TensorOptions device(optional<Device> device) const {
    return With(&TensorOptions::device_, device);
  }
  TensorOptions device(DeviceType type, DeviceIndex index) const {
    return device(Device(type, index));
  }
  TensorOptions device_index(DeviceIndex index) const { return device(kCUDA, index); }
  TensorOptions memory_format(optional<MemoryFormat> format) const {
    return With(&TensorOptions::memory_format_, format);
  }
  TensorOptions layout(Layout kind) const {
    TORCH_CHECK(kind == kStrided, "OpForge has no sparse tensors");
    return *this;
  }
  TensorOptions requires_grad(bool /*is_required*/) const { return *this; }
  TensorOptions pinned_memory(bool /*is_pinned*/) const { return *this; }

  TypeMeta dtype() const { return dtype_ ? TypeMeta(*dtype_) : get_default_dtype(); }
  Device device() const { return device_.value_or(kCPU); }
  Layout layout() const { return kStrided; }
  bool has_dtype() const { return dtype_.has_value(); }
  bool has_device() const { return device_.has_value(); }
  optional<MemoryFormat> memory_format_opt() const { return memory_format_; }

 private:
  template <typename T>
  TensorOptions With(T TensorOptions::*setting, T value) const {
    TensorOptions changed = *this;
    changed.*setting = value;
    return changed;
  }

  optional<ScalarType> dtype_;
  optional<Device> device_;
  optional<MemoryFormat> memory_format_;
};

inline TensorOptions dtype(ScalarType type) { return type; }
template <typename T>
TensorOptions dtype() {
  return CppTypeToScalarType<T>::value;
}
inline TensorOptions device(Device device) { return device; }
inline TensorOptions layout(Layout kind) { return kind; }
inline TensorOptions requires_grad(bool /*is_required*/ = true) { return {}; }

// A guard that does nothing. Device guards are not needed because the host has already made the
// call's GPU current, and dispatch key guards are not needed because a plugin does not use
// PyTorch's dispatcher.
struct IdleGuard {
  template <typename... Args>
  explicit IdleGuard(const Args&... /*ignored*/) {}
  ~IdleGuard() {}  // With a destructor, a variable of this type does not count as unused.

  void set_device(Device /*device*/) {}
  void set_index(DeviceIndex /*index*/) {}
  void reset_device(Device /*device*/) {}
};
using DeviceGuard = IdleGuard;
using OptionalDeviceGuard = IdleGuard;

}  // namespace at

#endif  // OPFORGE_COMPAT_TORCH_OPTIONS_H_
