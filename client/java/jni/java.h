// Between JNI and the C API: addresses, arrays, text and exceptions. Native.java has the contracts.

#ifndef OPFORGE_CLIENT_JAVA_JNI_JAVA_H_
#define OPFORGE_CLIENT_JAVA_JNI_JAVA_H_

#include <jni.h>

#include <new>
#include <vector>

#include "opforge/c_api.h"
#include "opforge_Native.h"

#define NATIVE(name) Java_opforge_Native_##name

namespace opforge::java {

// Unwinds to Guard, once a Java exception is pending.
struct Thrown {};

template <typename T>
T* At(jlong address) {
  return reinterpret_cast<T*>(address);
}

inline jlong AddressOf(const void* object) { return reinterpret_cast<jlong>(object); }

// Checks the result of a JNI function that returns null when it has thrown.
template <typename T>
T NotNull(T result) {
  if (result == nullptr) throw Thrown();
  return result;
}

// Throws an OpForgeException if `status` is a failure, and frees the status.
void Check(JNIEnv* env, OF_Status* status);

// Lets no C++ exception reach Java.
template <typename Body>
auto Guard(JNIEnv* env, Body body) -> decltype(body()) {
  try {
    return body();
  } catch (const Thrown&) {
  } catch (const std::bad_alloc&) {
    env->ThrowNew(env->FindClass("java/lang/OutOfMemoryError"), "native memory");
  }
  return decltype(body())();
}

// A copy of a byte[].
class Text {
 public:
  Text(JNIEnv* env, jbyteArray array);
  operator OF_String() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::vector<char> bytes_;
};

std::vector<Text> ReadTexts(JNIEnv* env, jobjectArray arrays);
std::vector<jlong> ReadLongs(JNIEnv* env, jlongArray array);

jbyteArray ToJava(JNIEnv* env, OF_String text);
jlongArray ToJava(JNIEnv* env, const std::vector<jlong>& longs);

// An array of arrays, whose type is `signature`, such as "[B".
template <typename Item>
jobjectArray ToJava(JNIEnv* env, const char* signature, const std::vector<Item>& items) {
  const auto count = static_cast<jsize>(items.size());
  jobjectArray array =
      NotNull(env->NewObjectArray(count, NotNull(env->FindClass(signature)), nullptr));
  for (jsize i = 0; i < count; ++i) {
    jobject item = ToJava(env, items[i]);
    env->SetObjectArrayElement(array, i, item);
    env->DeleteLocalRef(item);
  }
  return array;
}

// An output crosses JNI as two longs, which have the layout of an OF_Output.
static_assert(sizeof(OF_Output) == 2 * sizeof(jlong));
inline const OF_Output* AsOutputs(const jlong* words) {
  return reinterpret_cast<const OF_Output*>(words);
}
inline const OF_Operation* const* AsOperations(const jlong* words) {
  return reinterpret_cast<const OF_Operation* const*>(words);
}

// A shape that may point to `sizes`. Its rank may be -1.
inline OF_Shape BorrowShape(const int64_t* sizes, int64_t rank) {
  OF_Shape shape = {rank, {}, rank > OF_INLINE_RANK ? sizes : nullptr, nullptr};
  for (int64_t i = 0; i < rank && i < OF_INLINE_RANK; ++i) shape.inline_dims[i] = sizes[i];
  return shape;
}

// Moves a tensor to the heap, where Native.deleteTensor frees it.
inline jlong Keep(const OF_Tensor& tensor) { return AddressOf(new OF_Tensor(tensor)); }

}  // namespace opforge::java

#endif  // OPFORGE_CLIENT_JAVA_JNI_JAVA_H_
