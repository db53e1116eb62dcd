// TensorFlow's version and its small macros.

#ifndef OPFORGE_COMPAT_MACROS_H_
#define OPFORGE_COMPAT_MACROS_H_

#include "opforge/base/macros.h"

// Sources choose between old and new spellings by these version macros. The spellings of every
// version work, except for a few that conflict.
#define TF_MAJOR_VERSION 2
#define TF_MINOR_VERSION 19
#define TF_PATCH_VERSION 0
#define TF_VERSION_SUFFIX ""
#define TF_VERSION_STRING "2.19.0"

// TensorFlow's headers of 2017 leaked these from <sys/param.h>, and ops came to rely on them.
// clang-format off
#ifndef MIN
#define MIN(a,b) (((a)<(b))?(a):(b))
#endif
#ifndef MAX
#define MAX(a,b) (((a)>(b))?(a):(b))
#endif
// clang-format on

#define TF_DISALLOW_COPY_AND_ASSIGN(Class) \
  Class(const Class&) = delete;            \
  void operator=(const Class&) = delete

#define TF_PREDICT_FALSE(condition) OPFORGE_UNLIKELY(condition)
#define TF_PREDICT_TRUE(condition) (!OPFORGE_UNLIKELY(!(condition)))
#define TF_ARRAYSIZE(array) (sizeof(array) / sizeof((array)[0]))
#define TF_FALLTHROUGH_INTENDED [[fallthrough]]

#define TF_ATTRIBUTE_ALWAYS_INLINE __attribute__((always_inline))
#define TF_ATTRIBUTE_COLD __attribute__((cold))
#define TF_ATTRIBUTE_NOINLINE __attribute__((noinline))
#define TF_ATTRIBUTE_NORETURN __attribute__((noreturn))
#define TF_ATTRIBUTE_UNUSED __attribute__((unused))
#define TF_ATTRIBUTE_WEAK __attribute__((weak))
#define TF_EXPORT __attribute__((visibility("default")))
#define TF_MUST_USE_RESULT __attribute__((warn_unused_result))
#define TF_PACKED __attribute__((packed))
#define TF_PRINTF_ATTRIBUTE(text, first) __attribute__((format(printf, text, first)))

// Notes for Clang's analysis of locks, which is not run.
#define TF_ACQUIRED_AFTER(...)
#define TF_ACQUIRED_BEFORE(...)
#define TF_EXCLUSIVE_LOCKS_REQUIRED(...)
#define TF_EXCLUSIVE_LOCK_FUNCTION(...)
#define TF_GUARDED_BY(...)
#define TF_LOCKS_EXCLUDED(...)
#define TF_LOCK_RETURNED(...)
#define TF_NO_THREAD_SAFETY_ANALYSIS
#define TF_PT_GUARDED_BY(...)
#define TF_SHARED_LOCKS_REQUIRED(...)
#define TF_SHARED_LOCK_FUNCTION(...)
#define TF_UNLOCK_FUNCTION(...)
#ifndef GUARDED_BY
#define EXCLUSIVE_LOCKS_REQUIRED(...)
#define GUARDED_BY(...)
#define LOCKS_EXCLUDED(...)
#define NO_THREAD_SAFETY_ANALYSIS
#define PT_GUARDED_BY(...)
#define SHARED_LOCKS_REQUIRED(...)
#endif

#endif  // OPFORGE_COMPAT_MACROS_H_
