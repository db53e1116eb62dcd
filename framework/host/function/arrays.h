// The loops with which the host prepares a function's arguments and gathers its results.

#ifndef OPFORGE_FRAMEWORK_HOST_FUNCTION_ARRAYS_H_
#define OPFORGE_FRAMEWORK_HOST_FUNCTION_ARRAYS_H_

#include <cstdint>

#include "opforge/base/data_type.h"

namespace opforge::host {

// Returns the address of element `index` of an array.
inline void* ElementOf(int32_t dtype, const void* array, int64_t index) {
  return static_cast<char*>(const_cast<void*>(array)) + index * detail::RowOf(dtype).size;
}

// Converts numbers between a tensor's type and a function's: to or from float or double, or from
// int32 to int64. The two types may also be the same.
void ConvertArray(int32_t from_type, const void* from, int32_t to_type, void* to, int64_t count);

// Copies the first element of an array to all its `count` places.
void RepeatFirst(int32_t dtype, void* array, int64_t count);

// AddArray and SumIntoFirst take floats or doubles. SumIntoFirst stores the sum of the elements in
// the first element.
void AddArray(int32_t dtype, const void* terms, void* sums, int64_t count);
void SumIntoFirst(int32_t dtype, void* array, int64_t count);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_FUNCTION_ARRAYS_H_
