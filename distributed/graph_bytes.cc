#include "distributed/graph_bytes.h"

#include <string>

#include "framework/host/tensors.h"
#include "opforge/base/errors.h"
#include "runtime/files/elements.h"

namespace opforge::distributed {
namespace {

const runtime::GraphCodec* graph_codec = nullptr;

}  // namespace

void UseCodec(const runtime::GraphCodec* codec) { graph_codec = codec; }

Status PackGraph(const runtime::GraphFile& file, Tensor* bytes) {
  std::string encoded;
  OPFORGE_RETURN_IF_ERROR(graph_codec->encode(file, /*as_text=*/false, &encoded));
  const TensorShape shape({static_cast<int64_t>(encoded.size())});
  OPFORGE_RETURN_IF_ERROR(host::AllocateTensor(DT_UINT8, shape.abi(), &bytes->abi()));
  runtime::CopyElements(encoded, bytes);
  return OkStatus();
}

Status UnpackGraph(const Tensor& bytes, runtime::GraphFile* file) {
  if (bytes.dtype() != DT_UINT8)
    return errors::InvalidArgument("a graph must come as bytes, but came as ", bytes);
  return graph_codec->decode(bytes.tensor_data(), file);
}

}  // namespace opforge::distributed
