#include "java.h"

#include <limits>
#include <memory>

namespace opforge::java {

void Check(JNIEnv* env, OF_Status* status) {
  if (status == nullptr) return;
  const std::unique_ptr<OF_Status, decltype(&OF_DeleteStatus)> owner(status, OF_DeleteStatus);
  if (env->ExceptionCheck()) throw Thrown();
  jclass type = NotNull(env->FindClass("opforge/OpForgeException"));
  jmethodID constructor = NotNull(env->GetMethodID(type, "<init>", "(I[B)V"));
  jobject exception = env->NewObject(type, constructor, status->code, ToJava(env, status->message));
  env->Throw(static_cast<jthrowable>(NotNull(exception)));
  throw Thrown();
}

Text::Text(JNIEnv* env, jbyteArray array) : bytes_(env->GetArrayLength(array)) {
  env->GetByteArrayRegion(array, 0, static_cast<jsize>(bytes_.size()),
                          reinterpret_cast<jbyte*>(bytes_.data()));
}

std::vector<Text> ReadTexts(JNIEnv* env, jobjectArray arrays) {
  std::vector<Text> texts;
  for (jsize i = 0, count = env->GetArrayLength(arrays); i < count; ++i) {
    jobject array = env->GetObjectArrayElement(arrays, i);
    texts.emplace_back(env, static_cast<jbyteArray>(array));
    env->DeleteLocalRef(array);
  }
  return texts;
}

std::vector<jlong> ReadLongs(JNIEnv* env, jlongArray array) {
  std::vector<jlong> longs(env->GetArrayLength(array));
  env->GetLongArrayRegion(array, 0, static_cast<jsize>(longs.size()), longs.data());
  return longs;
}

jbyteArray ToJava(JNIEnv* env, OF_String text) {
  if (text.size > std::numeric_limits<jsize>::max()) throw std::bad_alloc();
  const auto size = static_cast<jsize>(text.size);
  jbyteArray array = NotNull(env->NewByteArray(size));
  env->SetByteArrayRegion(array, 0, size, reinterpret_cast<const jbyte*>(text.data));
  return array;
}

jlongArray ToJava(JNIEnv* env, const std::vector<jlong>& longs) {
  const auto size = static_cast<jsize>(longs.size());
  jlongArray array = NotNull(env->NewLongArray(size));
  env->SetLongArrayRegion(array, 0, size, longs.data());
  return array;
}

}  // namespace opforge::java
