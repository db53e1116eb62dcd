// Names that OpForge does not support. Using such a name stops the compile with the reason.

#ifndef OPFORGE_COMPAT_UNSUPPORTED_H_
#define OPFORGE_COMPAT_UNSUPPORTED_H_

#include "opforge/base/data_type.h"

#if __has_attribute(unavailable)
#define OPFORGE_UNSUPPORTED(what) \
  __attribute__((unavailable("OpForge does not support " what "; see docs/porting.md")))
#else
// An older compiler gives the reason as a warning, and then stops at the missing definition.
#define OPFORGE_UNSUPPORTED(what) \
  __attribute__((deprecated("OpForge does not support " what "; see docs/porting.md")))
#endif

namespace tensorflow {

class OPFORGE_UNSUPPORTED("Variant tensors") Variant;
class OPFORGE_UNSUPPORTED("Variant tensors") VariantTensorData;
extern const opforge::DataType DT_VARIANT OPFORGE_UNSUPPORTED("Variant tensors");

class OPFORGE_UNSUPPORTED("function attrs") FunctionLibraryRuntime;
class OPFORGE_UNSUPPORTED("function attrs") FunctionDef;
class OPFORGE_UNSUPPORTED("function attrs") FunctionDefHelper;
class OPFORGE_UNSUPPORTED("function attrs") NameAttrList;

class OPFORGE_UNSUPPORTED("TensorFlow's graphs and sessions") Graph;
class OPFORGE_UNSUPPORTED("TensorFlow's graphs and sessions") Session;
class OPFORGE_UNSUPPORTED("TensorFlow's graphs and sessions") SessionOptions;

class OPFORGE_UNSUPPORTED("TensorFlow's protobuf messages") AttrValue;
class OPFORGE_UNSUPPORTED("TensorFlow's protobuf messages") GraphDef;
class OPFORGE_UNSUPPORTED("TensorFlow's protobuf messages") OpDef;
class OPFORGE_UNSUPPORTED("TensorFlow's protobuf messages") TensorProto;
class OPFORGE_UNSUPPORTED("TensorFlow's protobuf messages") TensorShapeProto;

class OPFORGE_UNSUPPORTED("quantized types") qint16;
class OPFORGE_UNSUPPORTED("quantized types") qint32;
class OPFORGE_UNSUPPORTED("quantized types") qint8;
class OPFORGE_UNSUPPORTED("quantized types") quint16;
class OPFORGE_UNSUPPORTED("quantized types") quint8;

class OPFORGE_UNSUPPORTED("TensorFlow's file system") FileSystem;
class OPFORGE_UNSUPPORTED("TensorFlow's file system") WritableFile;

class OPFORGE_UNSUPPORTED("Dataset ops") DatasetBase;
class OPFORGE_UNSUPPORTED("Dataset ops") DatasetContext;
class OPFORGE_UNSUPPORTED("Dataset ops") DatasetOpKernel;
class OPFORGE_UNSUPPORTED("Dataset ops") IteratorBase;
class OPFORGE_UNSUPPORTED("Dataset ops") IteratorContext;
class OPFORGE_UNSUPPORTED("Dataset ops") UnaryDatasetOpKernel;

namespace data {
class OPFORGE_UNSUPPORTED("Dataset ops") DatasetBase;
class OPFORGE_UNSUPPORTED("Dataset ops") DatasetContext;
class OPFORGE_UNSUPPORTED("Dataset ops") DatasetOpKernel;
class OPFORGE_UNSUPPORTED("Dataset ops") IteratorBase;
class OPFORGE_UNSUPPORTED("Dataset ops") IteratorContext;
class OPFORGE_UNSUPPORTED("Dataset ops") UnaryDatasetOpKernel;
}  // namespace data

}  // namespace tensorflow

#undef OPFORGE_UNSUPPORTED

#endif  // OPFORGE_COMPAT_UNSUPPORTED_H_
