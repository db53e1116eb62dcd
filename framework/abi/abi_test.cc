// Built plugins depend on every number here. Add to the end of a list; never change one.

#include <gtest/gtest.h>

#include <cstddef>
#include <initializer_list>

#include "opforge/plugin_abi.h"

namespace {

struct Field {
  const char* name;
  size_t offset;
  size_t size;
  size_t promised_offset;
};

// A field that is missing from the list shows as a gap of more than padding can explain.
void ExpectLayout(size_t size, size_t promised_size, std::initializer_list<Field> fields) {
  size_t end = 0;
  for (const Field& field : fields) {
    EXPECT_EQ(field.offset, field.promised_offset) << field.name;
    EXPECT_LT(field.offset - end, alignof(void*)) << "before " << field.name;
    end = field.offset + field.size;
  }
  EXPECT_EQ(size, promised_size);
  EXPECT_LT(size - end, alignof(void*));
}

// NOLINTBEGIN(bugprone-sizeof-expression)
#define AT(field, offset) \
  Field { #field, offsetof(Struct, field), sizeof(Struct::field), offset }
#define LAYOUT(Type, size, ...)                        \
  do {                                                 \
    using Struct = Type;                               \
    SCOPED_TRACE(#Type);                               \
    ExpectLayout(sizeof(Struct), size, {__VA_ARGS__}); \
  } while (false)

TEST(AbiTest, EveryFieldIsWhereItWasPromised) {
  LAYOUT(OF_String, 16, AT(data, 0), AT(size, 8));
  LAYOUT(OF_Status, 32, AT(struct_size, 0), AT(code, 4), AT(message, 8), AT(release, 24));
  LAYOUT(OF_Buffer, 32, AT(struct_size, 0), AT(flags, 4), AT(references, 8), AT(release, 16),
         AT(device, 24));
  LAYOUT(OF_Shape, 64, AT(rank, 0), AT(inline_dims, 8), AT(long_dims, 48), AT(long_dims_owner, 56));
  LAYOUT(OF_Tensor, 96, AT(dtype, 0), AT(maker_bits, 4), AT(data, 8), AT(buffer, 16),
         AT(make_writable, 24), AT(shape, 32));
  LAYOUT(OF_AttrValue, 24, AT(kind, 0), AT(is_list, 4), AT(count, 8), AT(values, 16));
  LAYOUT(OF_Attr, 40, AT(name, 0), AT(value, 16));
  LAYOUT(OF_Node, 72, AT(struct_size, 0), AT(num_inputs, 4), AT(num_outputs, 8), AT(host, 16),
         AT(name, 24), AT(op, 40), AT(input_types, 56), AT(output_types, 64));
  LAYOUT(OF_Frame, 56, AT(struct_size, 0), AT(num_threads, 4), AT(node, 8), AT(inputs, 16),
         AT(outputs, 24), AT(device, 32), AT(stream, 48));
  LAYOUT(OF_SymbolicDim, 16, AT(struct_size, 0), AT(value, 8));
  LAYOUT(OF_SymbolicShape, 16, AT(struct_size, 0), AT(rank, 4), AT(dims, 8));
  LAYOUT(OF_ShapeFrame, 32, AT(struct_size, 0), AT(node, 8), AT(inputs, 16), AT(outputs, 24));
  LAYOUT(OF_Value, 32, AT(struct_size, 0), AT(dtype, 4), AT(shape, 8), AT(constant, 16),
         AT(frame, 24));
  LAYOUT(OF_GradientFrame, 48, AT(struct_size, 0), AT(node, 8), AT(inputs, 16), AT(outputs, 24),
         AT(output_gradients, 32), AT(needs_gradient, 40));
  LAYOUT(OF_Values, 16, AT(values, 0), AT(count, 8));
  LAYOUT(OF_Host, 192, AT(struct_size, 0), AT(abi_level, 4), AT(new_status, 8), AT(find_attr, 16),
         AT(find_argument, 24), AT(allocate_output, 32), AT(set_output, 40), AT(forward_input, 48),
         AT(allocate_temp, 56), AT(named_dim, 64), AT(parallel_for, 72), AT(finish, 80),
         AT(output_variable, 88), AT(forward_variable, 96), AT(assign_variable, 104),
         AT(find_resource, 112), AT(delete_resource, 120), AT(make_dim, 128), AT(combine_dims, 136),
         AT(make_shape, 144), AT(input_value, 152), AT(input_as_shape, 160), AT(emit_op, 168),
         AT(emit_constant, 176), AT(return_gradients, 184));
  LAYOUT(OF_Clause, 32, AT(kind, 0), AT(line, 4), AT(text, 8), AT(number, 24));
  LAYOUT(OF_Statement, 48, AT(op, 0), AT(file, 16), AT(line, 32), AT(num_clauses, 36),
         AT(clauses, 40));
  LAYOUT(OF_OpDecl, 80, AT(struct_size, 0), AT(next, 8), AT(statement, 16), AT(infer_shapes, 64),
         AT(user, 72));
  LAYOUT(OF_KernelDecl, 96, AT(struct_size, 0), AT(flags, 4), AT(next, 8), AT(statement, 16),
         AT(create, 64), AT(compute, 72), AT(destroy, 80), AT(user, 88));
  LAYOUT(OF_GradientDecl, 80, AT(struct_size, 0), AT(next, 8), AT(statement, 16),
         AT(differentiate, 64), AT(user, 72));
  LAYOUT(OF_DeviceDecl, 192, AT(struct_size, 0), AT(next, 8), AT(statement, 16), AT(user, 64),
         AT(count, 72), AT(open, 80), AT(allocate, 88), AT(deallocate, 96), AT(create_stream, 104),
         AT(synchronize, 112), AT(copy_to_device, 120), AT(copy_to_host, 128),
         AT(copy_between, 136), AT(record_event, 144), AT(wait_for_event, 152),
         AT(query_event, 160), AT(destroy_event, 168), AT(begin_kernel, 176), AT(end_kernel, 184));
  LAYOUT(OF_Manifest, 48, AT(struct_size, 0), AT(abi_level, 4), AT(ops, 8), AT(kernels, 16),
         AT(gradients, 24), AT(failure, 32), AT(devices, 40));
}
// NOLINTEND(bugprone-sizeof-expression)

}  // namespace
