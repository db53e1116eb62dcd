#include "java.h"

using namespace opforge::java;

namespace {

struct Caller {
  JNIEnv* env;
  jclass native;
};

int32_t IsInterrupted(void* user) {
  const auto [env, native] = *static_cast<Caller*>(user);
  if (env->ExceptionCheck()) return 1;
  jmethodID method = env->GetStaticMethodID(native, "isInterrupted", "()Z");
  const bool interrupted = method != nullptr && env->CallStaticBooleanMethod(native, method);
  return env->ExceptionCheck() || interrupted;
}

}  // namespace

jlong NATIVE(loadLibrary)(JNIEnv* env, jclass, jbyteArray path, jbyteArray java_prefix) {
  return Guard(env, [&] {
    const Text prefix(env, java_prefix);
    const OF_LoadOptions options = {sizeof options, /*lazy_binding=*/0, prefix};
    OF_Library* library = nullptr;
    Check(env, OF_LoadLibrary(Text(env, path), &options, &library));
    return AddressOf(library);
  });
}

jobjectArray NATIVE(libraryOps)(JNIEnv* env, jclass, jlong library) {
  return Guard(env, [&] {
    const OF_LibraryInfo* info = OF_DescribeLibrary(At<OF_Library>(library));
    std::vector<OF_String> names;
    for (int32_t i = 0; i < info->num_ops; ++i) names.push_back(info->ops[i]->name);
    return ToJava(env, "[B", names);
  });
}

void NATIVE(unloadLibrary)(JNIEnv* env, jclass, jlong library) {
  Guard(env, [&] { Check(env, OF_UnloadLibrary(At<OF_Library>(library))); });
}

void NATIVE(deleteLibrary)(JNIEnv*, jclass, jlong library) {
  OF_DeleteLibrary(At<OF_Library>(library));
}

jlong NATIVE(newSession)(JNIEnv* env, jclass, jlong graph, jbyteArray java_target,
                         jbyteArray java_executor, jint num_threads, jboolean soft_placement) {
  return Guard(env, [&] {
    const Text target(env, java_target), executor(env, java_executor);
    OF_SessionOptions options = {};
    options.struct_size = sizeof options;
    options.num_threads = num_threads;
    options.target = target;
    options.executor = executor;
    options.soft_placement = soft_placement;
    OF_Session* session = nullptr;
    Check(env, OF_NewSession(At<OF_Graph>(graph), &options, &session));
    return AddressOf(session);
  });
}

void NATIVE(run)(JNIEnv* env, jclass native, jlong session, jlongArray java_words, jint feeds,
                 jint fetches, jint targets) {
  Guard(env, [&] {
    std::vector<jlong> words = ReadLongs(env, java_words);
    const OF_Output* outputs = AsOutputs(words.data());
    jlong* nodes = words.data() + 2 * (feeds + fetches);
    jlong* fed = nodes + targets;
    jlong* fetched = fed + feeds;
    const OF_RunSpec spec = {sizeof spec,        feeds, fetches, targets, outputs, outputs + feeds,
                             AsOperations(nodes)};
    Caller caller = {env, native};
    const OF_RunOptions options = {sizeof options, IsInterrupted, &caller};

    std::vector<OF_Tensor> tensors(feeds + fetches);
    for (jint i = 0; i < feeds; ++i) tensors[i] = *At<OF_Tensor>(fed[i]);
    Check(env, OF_SessionRun(At<OF_Session>(session), &spec, tensors.data(), tensors.data() + feeds,
                             &options));
    for (jint i = 0; i < fetches; ++i) fetched[i] = Keep(tensors[feeds + i]);
    env->SetLongArrayRegion(java_words, static_cast<jsize>(fetched - words.data()), fetches,
                            fetched);
  });
}

void NATIVE(saveVariables)(JNIEnv* env, jclass, jlong session, jbyteArray path) {
  Guard(env, [&] { Check(env, OF_SaveVariables(At<OF_Session>(session), Text(env, path))); });
}

void NATIVE(restoreVariables)(JNIEnv* env, jclass, jlong session, jbyteArray path) {
  Guard(env, [&] { Check(env, OF_RestoreVariables(At<OF_Session>(session), Text(env, path))); });
}

void NATIVE(deleteSession)(JNIEnv*, jclass, jlong session) {
  OF_DeleteSession(At<OF_Session>(session));
}
