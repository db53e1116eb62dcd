#include <cstring>
#include <utility>

#include "java.h"

using namespace opforge::java;

namespace {

// Keeps a direct buffer reachable. A kernel may keep its input, and drop it on any thread.
struct BufferOwner : OF_Buffer {
  BufferOwner(JNIEnv* env, jobject buffer)
      : OF_Buffer{sizeof(OF_Buffer), 0, 1, Release, nullptr}, object(env->NewGlobalRef(buffer)) {
    env->GetJavaVM(&vm);
  }

  static void Release(OF_Buffer* buffer) {
    auto* self = static_cast<BufferOwner*>(buffer);
    void* env = nullptr;
    const bool is_attached = self->vm->GetEnv(&env, JNI_VERSION_10) == JNI_OK;
    if (is_attached || self->vm->AttachCurrentThreadAsDaemon(&env, nullptr) == JNI_OK) {
      static_cast<JNIEnv*>(env)->DeleteGlobalRef(self->object);
      if (!is_attached) self->vm->DetachCurrentThread();
    }
    delete self;
  }

  jobject object;
  JavaVM* vm = nullptr;
};

// Owns the sizes of a shape whose rank is too high for inline storage.
struct SizesOwner : OF_Buffer {
  explicit SizesOwner(std::vector<jlong> all)
      : OF_Buffer{sizeof(OF_Buffer), 0, 1, Release, nullptr}, sizes(std::move(all)) {}

  static void Release(OF_Buffer* self) { delete static_cast<SizesOwner*>(self); }

  std::vector<jlong> sizes;
};

// Returns a tensor over `data`, which the tensor does not own yet. The caller must release it.
OF_Tensor LayOver(void* data, jint type, const std::vector<jlong>& sizes) {
  OF_Tensor tensor = {type, 0, data, nullptr, nullptr, BorrowShape(sizes.data(), sizes.size())};
  if (tensor.shape.long_dims != nullptr) {
    auto* owner = new SizesOwner(sizes);
    tensor.shape.long_dims = owner->sizes.data();
    tensor.shape.long_dims_owner = owner;
  }
  return tensor;
}

}  // namespace

jlong NATIVE(newTensor)(JNIEnv* env, jclass, jint type, jlongArray shape) {
  return Guard(env, [&] {
    const std::vector<jlong> sizes = ReadLongs(env, shape);
    OF_Tensor tensor;
    Check(env, OF_AllocateTensor(type, sizes.data(), static_cast<int32_t>(sizes.size()), &tensor));
    return Keep(tensor);
  });
}

jlong NATIVE(newTextTensor)(JNIEnv* env, jclass, jint type, jlongArray shape,
                            jobjectArray elements) {
  return Guard(env, [&] {
    const std::vector<jlong> sizes = ReadLongs(env, shape);
    const std::vector<Text> texts = ReadTexts(env, elements);
    std::vector<OF_String> views(texts.begin(), texts.end());
    const OF_Tensor borrowed = {type,    0,       views.data(),
                                nullptr, nullptr, BorrowShape(sizes.data(), sizes.size())};
    OF_Tensor tensor;
    Check(env, OF_CopyTensorTo(nullptr, &borrowed, &tensor));
    return Keep(tensor);
  });
}

jlong NATIVE(wrapTensor)(JNIEnv* env, jclass, jint type, jlongArray shape, jobject buffer) {
  return Guard(env, [&] {
    OF_Tensor tensor = LayOver(env->GetDirectBufferAddress(buffer), type, ReadLongs(env, shape));
    tensor.buffer = new BufferOwner(env, buffer);
    return Keep(tensor);
  });
}

jlong NATIVE(loadTensor)(JNIEnv* env, jclass, jbyteArray path) {
  return Guard(env, [&] {
    OF_Tensor tensor = {};
    Check(env, OF_LoadTensor(Text(env, path), &tensor));
    return Keep(tensor);
  });
}

void NATIVE(saveTensor)(JNIEnv* env, jclass, jlong tensor, jbyteArray path) {
  Guard(env, [&] { Check(env, OF_SaveTensor(At<OF_Tensor>(tensor), Text(env, path))); });
}

jint NATIVE(tensorType)(JNIEnv*, jclass, jlong tensor) { return At<OF_Tensor>(tensor)->dtype; }

jlongArray NATIVE(tensorShape)(JNIEnv* env, jclass, jlong tensor) {
  const OF_Shape& shape = At<OF_Tensor>(tensor)->shape;
  const int64_t* sizes = OF_ShapeDims(&shape);
  return Guard(env, [&] { return ToJava(env, std::vector<jlong>(sizes, sizes + shape.rank)); });
}

void NATIVE(copy)(JNIEnv* env, jclass, jlong tensor, jlong offset, jobject array, jlong size,
                  jboolean to_array) {
  if (size == 0) return;
  void* ours = static_cast<char*>(At<OF_Tensor>(tensor)->data) + offset;
  void* theirs = env->GetPrimitiveArrayCritical(static_cast<jarray>(array), nullptr);
  if (theirs == nullptr) return;
  std::memcpy(to_array ? theirs : ours, to_array ? ours : theirs, size);
  env->ReleasePrimitiveArrayCritical(static_cast<jarray>(array), theirs, to_array ? 0 : JNI_ABORT);
}

jbyteArray NATIVE(tensorText)(JNIEnv* env, jclass, jlong tensor, jlong index) {
  const auto* texts = static_cast<const OF_String*>(At<OF_Tensor>(tensor)->data);
  return Guard(env, [&] { return ToJava(env, texts[index]); });
}

jobject NATIVE(tensorBuffer)(JNIEnv* env, jclass, jlong tensor, jint size) {
  // An empty tensor may have no data, but a buffer must have an address.
  OF_Tensor* whole = At<OF_Tensor>(tensor);
  return env->NewDirectByteBuffer(size == 0 ? whole : whole->data, size);
}

void NATIVE(deleteTensor)(JNIEnv*, jclass, jlong tensor) {
  OF_ReleaseTensor(At<OF_Tensor>(tensor));
  delete At<OF_Tensor>(tensor);
}
