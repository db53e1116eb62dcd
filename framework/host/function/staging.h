// Staging: from the caller's tensors to the arrays that a body on the CPU takes, and back.
//
// A tensor of the body's own type is passed as it is. A tensor of any other type passes through a
// buffer, a block of elements at a time, so that the buffers stay small and in the cache.

#ifndef OPFORGE_FRAMEWORK_HOST_FUNCTION_STAGING_H_
#define OPFORGE_FRAMEWORK_HOST_FUNCTION_STAGING_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "framework/host/function/function_def.h"
#include "opforge/base/span.h"
#include "opforge/base/tensor.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

// Returns host memory for `count` elements, which are not initialised. Throws if there is none.
Tensor NewArray(int32_t dtype, int64_t count);

class Staging {
 public:
  // The gradient of an argument that all elements share. The caller of Run provides the memory in
  // which it is summed: `size` numbers of the body's type.
  struct Sum {
    int64_t size;
    void* result;  // The output tensor, and its type and size.
    int32_t result_type;
    int64_t result_size;
  };

  // `call` has the caller's tensors, as a body on another device would get them.
  Staging(const FunctionDef& function, const OF_FunctionBody& body, const OF_FunctionFrame& call);

  const std::vector<Sum>& sums() const { return sums_; }
  bool is_elementwise() const { return is_elementwise_; }
  // How many numbers belong to one element, at least 1, and how many are shared by all.
  int64_t own_size() const { return own_size_; }
  int64_t shared_size() const { return shared_size_; }

  // Runs the body on the elements [begin, end). Their shares of sums()[i] are added to `places[i]`,
  // in an order that depends only on `begin` and `end`. Many threads may call this at once.
  OF_Status* Run(int64_t begin, int64_t end, Span<void*> places) const;

 private:
  enum Field { kValues, kFirstTangent, kSecondTangent, kGradient };

  // One of the arrays of an argument that changes from block to block.
  struct Array {
    size_t argument;
    Field field;
    bool is_written;
    void* tensor;  // If null, reads give zeros and results are dropped.
    int32_t tensor_type;
    int sum = -1;  // An index into `sums_`, if the results go there.
  };

  static void*& FieldOf(OF_FunctionArgument& argument, Field field);
  bool NeedsBuffer(const Array& array) const;
  int64_t ChooseBlock() const;
  void Stage(size_t argument, Field field, bool is_written);
  void Share(const Array& array);

  const OF_FunctionBody& body_;
  const OF_FunctionFrame& call_;
  std::vector<OF_FunctionArgument> arguments_;  // With the body's types, and the shared arrays.
  bool is_elementwise_ = true;
  int64_t own_size_ = 1;
  int64_t shared_size_ = 0;
  int64_t block_ = 0;  // The most elements in one call of the body, if any array needs a buffer.
  bool is_blocked_ = false;
  std::vector<Array> arrays_;
  std::vector<Sum> sums_;
  std::vector<Tensor> shared_buffers_;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_FUNCTION_STAGING_H_
