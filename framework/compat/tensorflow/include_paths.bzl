"""The include paths of TensorFlow and Abseil, and where each leads."""

def _in(folder, names):
    return [folder + "/" + name + ".h" for name in names.split(" ")]

def _core(folder, names):
    return _in("tensorflow/core/" + folder, names)

_TSL = "errors logging macros mutex status statusor thread_annotations threadpool tstring types"

# These headers forward to opforge/tensorflow.h. Some of them declare only unsupported names.
# Sources often include a header that they do not use, so only a use of such a name stops the
# compile.
TENSORFLOW = (
    _core("framework", "allocator attr_value.pb attr_value_util bfloat16 bounds_check") +
    _core("framework", "common_shape_fns device_base graph.pb kernel_def_builder node_def.pb") +
    _core("framework", "node_def_builder node_def_util numeric_op numeric_types op op_def.pb") +
    _core("framework", "op_def_builder op_kernel op_requires partial_tensor_shape register_types") +
    _core("framework", "register_types_traits resource_base resource_handle resource_mgr") +
    _core("framework", "resource_op_kernel resource_var shape_inference tensor tensor.pb") +
    _core("framework", "tensor_reference tensor_shape tensor_shape.pb tensor_slice tensor_types") +
    _core("framework", "tensor_util type_traits types types.pb") +
    _core("framework", "function kernel_shape_util memory_types op_def_util ops_util variant") +
    _core("common_runtime", "device function") +
    _core("graph", "default_device graph graph_def_builder") +
    _core("kernels", "bounds_check fill_functor ops_util") +
    _core("lib/bfloat16", "bfloat16") +
    _core("lib/core", "blocking_counter errors notification refcount status stringpiece") +
    _core("lib/core", "bits threadpool") +
    _core("lib/gtl", "array_slice flatmap flatset inlined_vector map_util") +
    _core("lib/hash", "hash") +
    _core("lib/random", "philox_random random") +
    _core("lib/math", "math_util") +
    _core("lib/strings", "numbers str_util strcat stringprintf") +
    _core("platform", "bfloat16 blocking_counter byte_order cpu_info env errors file_system hash") +
    _core("platform", "logging macros mem mutex notification numbers platform prefetch protobuf") +
    _core("platform", "random refcount status statusor str_util strcat stream_executor") +
    _core("platform", "stringpiece stringprintf thread_annotations threadpool tstring types") +
    _core("platform/default", "integral_types logging mutex") +
    _core("public", "session session_options version") +
    _core("util", "guarded_philox_random overflow padding tensor_format util work_sharder") +
    [
        path
        for root in ["tensorflow/tsl", "tsl", "xla/tsl"]
        for path in _in(root + "/platform", _TSL)
    ]
)

# These headers forward to opforge/tensorflow.h, and to an extra header that few sources need.
EXTRAS = {
    "broadcast.h": _core("util", "bcast"),
    "cleanup.h": _core("lib/gtl", "cleanup"),
    "coding.h": _core("lib/core", "coding raw_coding") + _core("platform", "coding raw_coding"),
    "env_var.h": _core("util", "env_var"),
    "gpu_kernels.h": (
        _core("util", "cuda_device_functions cuda_kernel_helper cuda_launch_config") +
        _core("util", "gpu_device_functions gpu_kernel_helper gpu_launch_config")
    ),
    "path.h": _core("lib/io", "path") + _core("platform", "path"),
    "random_distributions.h": _core("lib/random", "random_distributions simple_philox"),
    "sparse_tensor.h": _core("util/sparse", "group_iterator sparse_tensor"),
}

# Under third_party/eigen3/.
EIGEN = [
    "Eigen/" + module
    for module in "Cholesky Core Dense Eigenvalues Geometry LU QR SVD SparseCore".split(" ")
] + [
    "unsupported/Eigen/" + module
    for module in "CXX11/Tensor CXX11/ThreadPool MatrixFunctions SpecialFunctions".split(" ")
]

# Headers that serve only an unsupported feature, by the name of the feature.
UNSUPPORTED = {
    "Dataset ops": (
        _core("framework", "dataset dataset_stateful_op_allowlist") +
        _core("kernels/data", "dataset")
    ),
    "StreamExecutor": _in("tensorflow/stream_executor", "cuda/cuda_stream stream"),
    "TensorFlow's file system": (
        _core("lib/io", "buffered_inputstream random_inputstream record_reader record_writer")
    ),
    "TensorFlow's graphs and sessions": (
        _in("tensorflow/cc", "client/client_session framework/scope ops/standard_ops") +
        _core("grappler", "grappler_item optimizers/custom_graph_optimizer")
    ),
    "TensorFlow's lookup tables": (
        _core("framework", "lookup_interface") + _core("kernels", "lookup_table_op lookup_util")
    ),
    "TensorFlow's protobuf messages": (
        _core("example", "example.pb feature.pb feature_util") +
        _core("framework", "summary.pb") +
        _core("protobuf", "config.pb meta_graph.pb") +
        _core("util", "event.pb")
    ),
    "Variant tensors": (
        _core("framework", "variant_encode_decode variant_op_registry variant_tensor_data")
    ),
    "XLA kernels": _in("tensorflow/compiler/tf2xla", "xla_op_kernel xla_op_registry"),
}

# Abseil's headers, by the header in this folder that replaces them.
ABSEIL = {
    "abseil.h": (
        _in("absl/base", "attributes casts config macros optimization thread_annotations") +
        _in("absl/container", "flat_hash_map flat_hash_set inlined_vector") +
        _in("absl/container", "node_hash_map node_hash_set") +
        _in("absl/hash", "hash") +
        _in("absl/memory", "memory") +
        _in("absl/status", "status statusor") +
        _in("absl/strings", "ascii escaping match numbers str_cat str_join str_split") +
        _in("absl/strings", "string_view strip") +
        _in("absl/types", "optional span")
    ),
    "abseil_endian.h": _in("absl/base/internal", "endian"),
    "abseil_format.h": _in("absl/strings", "str_format substitute"),
    "abseil_mutex.h": (
        _in("absl/base", "call_once") +
        _in("absl/synchronization", "blocking_counter mutex notification")
    ),
    "abseil_std.h": (
        _in("absl/algorithm", "container") +
        _in("absl/cleanup", "cleanup") +
        _in("absl/container", "btree_map btree_set fixed_array") +
        _in("absl/functional", "function_ref") +
        _in("absl/strings", "str_replace") +
        _in("absl/types", "variant")
    ),
    "abseil_time.h": _in("absl/time", "clock time"),
    "logging.h": _in("absl/log", "check log"),
}

_UMBRELLA = '#include "opforge/tensorflow.h"\n'

_UNSUPPORTED = '#error "OpForge does not support {}; see docs/porting.md"\n'

# Programs share the include folder with plugins, and a program that uses the real Abseil must get
# it. Code belongs to a program if it is compiled with -fPIE, or without -fPIC.
_ABSEIL = """\
#if (defined(OPFORGE_SYSTEM_ABSEIL) || defined(__PIE__) || !defined(__PIC__)) && \\
    !defined(OPFORGE_COMPAT_ABSEIL_H_) && __has_include_next(<{path}>)
#pragma GCC system_header
#include_next <{path}>
#else
#include "opforge/{header}"
#endif
"""

def tensorflow_headers():
    """Makes the headers that stand at the include paths of TensorFlow and Abseil.

    Returns:
      The text of each header, by its path under include/.
    """
    files = {}
    for prefix in ["", "third_party/"]:
        files.update({prefix + path: _UMBRELLA for path in TENSORFLOW})
        for header, paths in EXTRAS.items():
            extra = '#include "opforge/compat/{}"\n'.format(header)
            files.update({prefix + path: _UMBRELLA + extra for path in paths})
        for what, paths in UNSUPPORTED.items():
            files.update({prefix + path: _UNSUPPORTED.format(what) for path in paths})
    for path in EIGEN:
        files["third_party/eigen3/" + path] = _UMBRELLA + '#include "{}"\n'.format(path)
    for header, paths in ABSEIL.items():
        own = header if header == "logging.h" else "compat/" + header
        files.update({path: _ABSEIL.format(path = path, header = own) for path in paths})
    return files
