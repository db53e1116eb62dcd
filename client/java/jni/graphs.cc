#include <list>

#include "java.h"

using namespace opforge::java;

namespace {

// Attrs over the memory of the tensors that Java made for them.
class Attrs {
 public:
  void Add(OF_String name, const std::vector<jlong>& words) {
    OF_AttrValue value = {static_cast<int32_t>(words[0]), static_cast<int32_t>(words[1]),
                          static_cast<int64_t>(words.size()) - 2, nullptr};
    std::vector<OF_Tensor>& tensors = tensors_.emplace_back();
    for (size_t i = 2; i < words.size(); ++i) tensors.push_back(*At<OF_Tensor>(words[i]));
    if (value.kind == OF_ATTR_TENSOR) {
      value.values = tensors.data();
    } else if (value.kind == OF_ATTR_SHAPE) {
      std::vector<OF_Shape>& shapes = shapes_.emplace_back();
      for (const OF_Tensor& sizes : tensors) {
        const int64_t rank = sizes.shape.rank == 0 ? -1 : sizes.shape.inline_dims[0];
        shapes.push_back(BorrowShape(static_cast<const int64_t*>(sizes.data), rank));
      }
      value.values = shapes.data();
    } else {
      value.count = tensors[0].shape.inline_dims[0];
      value.values = tensors[0].data;
    }
    attrs_.push_back({name, value});
  }

  const std::vector<OF_Attr>& all() const { return attrs_; }

 private:
  std::vector<OF_Attr> attrs_;
  std::list<std::vector<OF_Tensor>> tensors_;
  std::list<std::vector<OF_Shape>> shapes_;
};

template <typename Make>
jlong MakeGraph(JNIEnv* env, Make make) {
  return Guard(env, [&] {
    OF_Graph* graph = nullptr;
    Check(env, make(&graph));
    return AddressOf(graph);
  });
}

// The inputs of a graph's signature, or its outputs.
struct SignatureSide {
  SignatureSide(jlong graph, jboolean outputs) {
    const auto tensor_at = outputs != 0 ? OF_GraphSignatureOutput : OF_GraphSignatureInput;
    for (int32_t i = 0;; ++i) {
      OF_String name;
      const OF_Output tensor = tensor_at(At<OF_Graph>(graph), i, &name);
      if (tensor.operation == nullptr) break;
      names.push_back(name);
      tensors.insert(tensors.end(), {AddressOf(tensor.operation), tensor.index});
    }
  }

  std::vector<OF_String> names;
  std::vector<jlong> tensors;
};

}  // namespace

jlong NATIVE(newGraph)(JNIEnv* env, jclass) { return MakeGraph(env, OF_NewGraph); }

jlong NATIVE(loadGraph)(JNIEnv* env, jclass, jbyteArray path) {
  return MakeGraph(env, [&](OF_Graph** graph) { return OF_LoadGraph(Text(env, path), graph); });
}

jlong NATIVE(loadSavedModel)(JNIEnv* env, jclass, jbyteArray folder, jbyteArray signature) {
  return MakeGraph(env, [&](OF_Graph** graph) {
    return OF_LoadSavedModel(Text(env, folder), Text(env, signature), graph);
  });
}

jobjectArray NATIVE(signatureNames)(JNIEnv* env, jclass, jlong graph, jboolean outputs) {
  return Guard(env, [&] { return ToJava(env, "[B", SignatureSide(graph, outputs).names); });
}

jlongArray NATIVE(signatureTensors)(JNIEnv* env, jclass, jlong graph, jboolean outputs) {
  return Guard(env, [&] { return ToJava(env, SignatureSide(graph, outputs).tensors); });
}

jlong NATIVE(parseGraph)(JNIEnv* env, jclass, jbyteArray content) {
  return MakeGraph(env, [&](OF_Graph** graph) { return OF_ParseGraph(Text(env, content), graph); });
}

void NATIVE(saveGraph)(JNIEnv* env, jclass, jlong graph, jbyteArray path) {
  Guard(env, [&] { Check(env, OF_SaveGraph(At<OF_Graph>(graph), Text(env, path))); });
}

jlong NATIVE(findOperation)(JNIEnv* env, jclass, jlong graph, jbyteArray name) {
  return Guard(env, [&] {
    const OF_Operation* operation = nullptr;
    Check(env, OF_GraphFindOperation(At<OF_Graph>(graph), Text(env, name), &operation));
    return AddressOf(operation);
  });
}

jlongArray NATIVE(findOutput)(JNIEnv* env, jclass, jlong graph, jbyteArray name) {
  return Guard(env, [&] {
    OF_Output output;
    Check(env, OF_GraphFindOutput(At<OF_Graph>(graph), Text(env, name), &output));
    return ToJava(env, std::vector<jlong>{AddressOf(output.operation), output.index});
  });
}

jbyteArray NATIVE(newScope)(JNIEnv* env, jclass, jlong graph, jbyteArray parent, jbyteArray name) {
  return Guard(env, [&] {
    OF_String scope;
    Check(env, OF_GraphNewScope(At<OF_Graph>(graph), Text(env, parent), Text(env, name), &scope));
    return ToJava(env, scope);
  });
}

jlong NATIVE(addOperation)(JNIEnv* env, jclass, jlong graph, jobjectArray java_names,
                           jintArray java_sizes, jlongArray java_inputs, jlongArray java_controls,
                           jobjectArray java_attrs) {
  return Guard(env, [&] {
    const std::vector<Text> names = ReadTexts(env, java_names);
    const std::vector<jlong> inputs = ReadLongs(env, java_inputs);
    const std::vector<jlong> controls = ReadLongs(env, java_controls);
    OF_OperationSpec spec = {};
    spec.struct_size = sizeof spec;
    spec.num_arguments = env->GetArrayLength(java_sizes);
    spec.num_attrs = env->GetArrayLength(java_attrs);
    spec.num_control_inputs = static_cast<int32_t>(controls.size());
    std::vector<jint> sizes(spec.num_arguments);
    env->GetIntArrayRegion(java_sizes, 0, spec.num_arguments, sizes.data());
    Attrs attrs;
    for (jsize i = 0; i < spec.num_attrs; ++i) {
      jobject words = env->GetObjectArrayElement(java_attrs, i);
      attrs.Add(names[4 + i], ReadLongs(env, static_cast<jlongArray>(words)));
      env->DeleteLocalRef(words);
    }
    spec.op = names[0];
    spec.scope = names[1];
    spec.name = names[2];
    spec.device = names[3];
    spec.argument_sizes = sizes.data();
    spec.inputs = AsOutputs(inputs.data());
    spec.attrs = attrs.all().data();
    spec.control_inputs = AsOperations(controls.data());
    const OF_Operation* operation = nullptr;
    Check(env, OF_GraphAddOperation(At<OF_Graph>(graph), &spec, &operation));
    return AddressOf(operation);
  });
}

jlongArray NATIVE(addGradients)(JNIEnv* env, jclass, jlong graph, jbyteArray java_scope,
                                jlongArray java_ys, jlongArray java_xs) {
  return Guard(env, [&] {
    const Text scope(env, java_scope);
    const std::vector<jlong> ys = ReadLongs(env, java_ys), xs = ReadLongs(env, java_xs);
    OF_GradientSpec spec = {};
    spec.struct_size = sizeof spec;
    spec.num_ys = static_cast<int32_t>(ys.size() / 2);
    spec.num_xs = static_cast<int32_t>(xs.size() / 2);
    spec.zeros_if_unconnected = 1;
    spec.ys = AsOutputs(ys.data());
    spec.xs = AsOutputs(xs.data());
    spec.scope = scope;
    std::vector<jlong> gradients(xs.size());
    Check(env, OF_GraphAddGradients(At<OF_Graph>(graph), &spec,
                                    reinterpret_cast<OF_Output*>(gradients.data())));
    return ToJava(env, gradients);
  });
}

void NATIVE(deleteGraph)(JNIEnv*, jclass, jlong graph) { OF_DeleteGraph(At<OF_Graph>(graph)); }

jobjectArray NATIVE(operationNames)(JNIEnv* env, jclass, jlong operation) {
  const OF_Node* node = OF_OperationNode(At<OF_Operation>(operation));
  return Guard(env, [&] { return ToJava<OF_String>(env, "[B", {node->name, node->op}); });
}

jobjectArray NATIVE(operationOutputs)(JNIEnv* env, jclass, jlong operation) {
  return Guard(env, [&] {
    const OF_Node* node = OF_OperationNode(At<OF_Operation>(operation));
    std::vector<std::vector<jlong>> outputs;
    for (int32_t i = 0; i < node->num_outputs; ++i) {
      const OF_Shape* shape = OF_OutputShape({At<OF_Operation>(operation), i});
      outputs.push_back({node->output_types[i], shape->rank});
      for (int64_t d = 0; d < shape->rank; ++d) outputs.back().push_back(OF_ShapeDims(shape)[d]);
    }
    return ToJava(env, "[J", outputs);
  });
}

jlongArray NATIVE(outputRange)(JNIEnv* env, jclass, jlong operation, jbyteArray name) {
  return Guard(env, [&] {
    const OF_Node* node = OF_OperationNode(At<OF_Operation>(operation));
    int32_t begin = 0, end = 0;
    Check(env, node->host->find_argument(node, /*is_output=*/1, Text(env, name), &begin, &end));
    return ToJava(env, std::vector<jlong>{begin, end});
  });
}
