// The whole contract between a plugin and a host, in C.
//
// A plugin exports one function, OF_PluginManifest, and imports nothing from OpForge. It reaches
// the host through the pointers in a node or a frame. It must not keep those pointers in a global,
// because several hosts in one process may load the same file.
//
// - A struct that leads with `struct_size` may grow, past its last size and never into padding. The
//   code that creates the struct sets the size. A field past that size reads as zero, which means
//   the old behaviour. Every other struct is frozen, and only frozen structs are nested by value or
//   placed in arrays.
// - An enum may gain values. No value changes its number or its meaning.
// - A plugin may use every feature of the ABI level that its manifest states. It checks
//   OF_Host.abi_level before it uses anything newer, and OF_Host.struct_size before it calls a
//   function that is marked as optional.
// - The side that allocates memory also frees it, through the `release` function that is passed
//   with the memory.
// - A function that returns OF_Status* returns NULL for success. The caller releases a failure.
// - No exception may cross the ABI.

#ifndef OPFORGE_PLUGIN_ABI_H_
#define OPFORGE_PLUGIN_ABI_H_

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The newest level that this header describes. A manifest states the lowest level that it needs.
//
// Level 2 adds the words `optional`, `mutable` and `strided` to the specs of inputs, and everything
// below that is marked "Level 2".
#define OF_ABI_LEVEL 2

// ---- Values -------------------------------------------------------------------------------------

// A string is `size` bytes at `data`, which someone else owns. It needs no terminator.
typedef struct OF_String {
  const char* data;
  uint64_t size;
} OF_String;

// An initializer for an OF_String from a string literal.
#define OF_LITERAL(text) \
  { "" text, sizeof(text) - 1 }

// Status codes, numbered as gRPC's.
enum {
  OF_OK = 0,
  OF_CANCELLED = 1,
  OF_UNKNOWN = 2,
  OF_INVALID_ARGUMENT = 3,
  OF_DEADLINE_EXCEEDED = 4,
  OF_NOT_FOUND = 5,
  OF_ALREADY_EXISTS = 6,
  OF_PERMISSION_DENIED = 7,
  OF_RESOURCE_EXHAUSTED = 8,
  OF_FAILED_PRECONDITION = 9,
  OF_ABORTED = 10,
  OF_OUT_OF_RANGE = 11,
  OF_UNIMPLEMENTED = 12,
  OF_INTERNAL = 13,
  OF_UNAVAILABLE = 14,
  OF_DATA_LOSS = 15,
  OF_UNAUTHENTICATED = 16
};

// A failure. If OpForge created the status, a zero byte follows the message.
typedef struct OF_Status {
  uint32_t struct_size;
  int32_t code;                             // This is a status code other than OF_OK.
  OF_String message;                        // The text lasts until the status is released.
  void (*release)(struct OF_Status* self);  // NULL for a status in static storage.
} OF_Status;

// Element types, numbered as in TensorFlow's graph files.
enum {
  OF_INVALID = 0,
  OF_FLOAT = 1,
  OF_DOUBLE = 2,
  OF_INT32 = 3,
  OF_UINT8 = 4,
  OF_INT16 = 5,
  OF_INT8 = 6,
  OF_STRING = 7,  // An element is an OF_String.
  OF_COMPLEX64 = 8,
  OF_INT64 = 9,
  OF_BOOL = 10,
  OF_BFLOAT16 = 14,
  OF_UINT16 = 17,
  OF_COMPLEX128 = 18,
  OF_HALF = 19,
  OF_RESOURCE = 20,  // An element is an OF_String: the name of one of the session's resources.
  OF_UINT32 = 22,
  OF_UINT64 = 23,
  OF_FLOAT8_E5M2 = 24,   // Level 2. No kernel of a level 1 plugin is given a tensor of this type.
  OF_FLOAT8_E4M3FN = 25  // Level 2, with the same restriction as OF_FLOAT8_E5M2.
};

// OF_Buffer.flags. Only a host sets them.
enum {
  // The host's allocator made the buffer. Its memory is aligned to 64 bytes, and only the holders
  // of its `references` can reach it.
  OF_BUFFER_HOST_MADE = 1,
  // Only kernels write to the memory while it has references. A stateful kernel, which may keep its
  // tensors, gets a copy of any caller's tensor that lacks this flag.
  OF_BUFFER_UNCHANGING = 2
};

// The reference-counted owner of some memory. Change `references` atomically. Whoever takes the
// count to zero calls `release`, on any thread.
typedef struct OF_Buffer {
  uint32_t struct_size;
  uint32_t flags;  // These are OF_BUFFER_* bits.
  int64_t references;
  void (*release)(struct OF_Buffer* self);
  void* device;  // The host's handle for the device that holds the memory; NULL for the CPU.
} OF_Buffer;

// Level 2. In OF_Tensor.maker_bits: the tensor is not dense, and its buffer is an OF_StridedBuffer.
// A kernel gets such a tensor only for an input whose spec says `strided`.
enum { OF_TENSOR_STRIDED = 4 };

// The buffer of one strided tensor of numbers, whose `data` is the element with every index 0.
typedef struct OF_StridedBuffer {
  OF_Buffer buffer;        // It has no flags, and its `struct_size` is this whole struct's.
  const int64_t* strides;  // For each dimension, in elements. A stride may be zero or negative.
} OF_StridedBuffer;

// A shape of up to this rank stores its sizes inline, and needs no other memory.
#define OF_INLINE_RANK 5
// No shape may have more dimensions than this.
#define OF_MAX_RANK 254

// Where a shape may be partial, -1 stands for an unknown rank or size.
typedef struct OF_Shape {
  int64_t rank;                         // A scalar's rank is 0.
  int64_t inline_dims[OF_INLINE_RANK];  // The sizes, if the rank is at most OF_INLINE_RANK.
  const int64_t* long_dims;             // The sizes, if the rank is higher.
  OF_Buffer* long_dims_owner;           // NULL if `long_dims` is unused or borrowed.
} OF_Shape;

// Returns the shape's sizes, wherever they are stored.
static inline const int64_t* OF_ShapeDims(const OF_Shape* shape) {
  return shape->rank <= OF_INLINE_RANK ? shape->inline_dims : shape->long_dims;
}

// An array, aligned at least for its element type. It is dense and row-major unless it is strided.
typedef struct OF_Tensor {
  int32_t dtype;        // OF_INVALID in an output that is not set yet.
  uint32_t maker_bits;  // Zero or OF_TENSOR_STRIDED in every tensor that crosses the ABI.
  void* data;           // The elements are on the buffer's device, or else on the CPU.
  OF_Buffer* buffer;    // One reference to the owner of `data`; NULL if `data` is only borrowed.
  // The host sets this function on a read-only tensor, and copies of the tensor keep it. The
  // function sets `data` to a private, writable copy of the elements, and may point `self` at that
  // copy. The copy replaces the original for the rest of the kernel call.
  OF_Status* (*make_writable)(struct OF_Tensor* self, void** data);
  OF_Shape shape;  // The rank and every size are known.
} OF_Tensor;

// Attr kinds, each with the type of the elements of OF_AttrValue.values.
enum OF_AttrKind {
  OF_ATTR_INT = 1,     // int64_t
  OF_ATTR_FLOAT = 2,   // float
  OF_ATTR_BOOL = 3,    // uint8_t
  OF_ATTR_STRING = 4,  // OF_String
  OF_ATTR_TYPE = 5,    // int32_t
  OF_ATTR_SHAPE = 6,   // OF_Shape, which may be partial
  OF_ATTR_TENSOR = 7,  // OF_Tensor
  OF_ATTR_DOUBLE = 8   // double; level 2
};

// The value of an attr is one element, or a list of elements of one kind.
typedef struct OF_AttrValue {
  int32_t kind;        // The kind is an OF_AttrKind.
  int32_t is_list;     // This tells a list of one element from a single value.
  int64_t count;       // 1 unless this is a list.
  const void* values;  // The `count` elements are borrowed, and have the kind's C type.
} OF_AttrValue;

// Pairs the `name` of an attr with its `value`. Both are borrowed.
typedef struct OF_Attr {
  OF_String name;
  OF_AttrValue value;
} OF_Attr;

// ---- What the host hands to a plugin ------------------------------------------------------------

typedef struct OF_Host OF_Host;

// One use of an op, with every attr decided. Inputs and outputs are counted as tensors: a list
// argument takes one place for each element. The node outlives the kernel that is made for it.
//
// To a plugin, an `optional` input that is left out keeps its place, with the type OF_INVALID. The
// new values of `mutable` inputs are further outputs, which the host sets.
typedef struct OF_Node {
  uint32_t struct_size;
  int32_t num_inputs;           // This is the length of `input_types`.
  int32_t num_outputs;          // This is the length of `output_types`.
  const OF_Host* host;          // The plugin calls the host through this table.
  OF_String name;               // This is the node's own name.
  OF_String op;                 // This is the name of the node's op.
  const int32_t* input_types;   // Each input tensor has its element type here.
  const int32_t* output_types;  // Each output tensor has its element type here.
} OF_Node;

// One call of a kernel. The host has checked the inputs against the op's spec.
typedef struct OF_Frame {
  uint32_t struct_size;
  int32_t num_threads;  // The worker index in parallel_for is below this.
  const OF_Node* node;  // The kernel was made for this node.
  // The inputs are read-only, except for a Ref input. A Ref input is a variable's value, locked for
  // this call, and its `data` is NULL until the variable is assigned.
  OF_Tensor* const* inputs;
  OF_Tensor* outputs;  // The kernel sets these through OF_Host's functions.
  OF_String device;    // As in "/job:localhost/task:0/device:CPU:0".
  void* stream;        // The device's queue of work; NULL on the CPU.
} OF_Frame;

// A size as a shape function sees it. The host owns it until the function returns. An unknown size
// is identified by its address, so pass the pointer on and do not make a new size.
typedef struct OF_SymbolicDim {
  uint32_t struct_size;
  int64_t value;  // -1 if unknown.
} OF_SymbolicDim;

// This is a shape as a shape function sees it. The host owns it until the function returns.
typedef struct OF_SymbolicShape {
  uint32_t struct_size;
  int32_t rank;                       // -1 if unknown.
  const OF_SymbolicDim* const* dims;  // There are `rank` of them, if the rank is known.
} OF_SymbolicShape;

// One call of a shape function.
typedef struct OF_ShapeFrame {
  uint32_t struct_size;
  const OF_Node* node;                    // The function infers the shapes of this node.
  const OF_SymbolicShape* const* inputs;  // Each input tensor has its shape here.
  const OF_SymbolicShape** outputs;       // The function sets them. One left NULL is unknown.
} OF_ShapeFrame;

// What OF_Host.combine_dims does with two sizes.
enum {
  OF_DIM_MERGE = 1,  // They must be equal.
  OF_DIM_ADD = 2,
  OF_DIM_SUBTRACT = 3,
  OF_DIM_MULTIPLY = 4,
  OF_DIM_DIVIDE = 5,  // Rounds down.
  OF_DIM_DIVIDE_EVENLY = 6,
  OF_DIM_MIN = 7,
  OF_DIM_MAX = 8
};

// A tensor as a gradient function sees it: an edge of a graph, or a value that a framework holds.
typedef struct OF_Value {
  uint32_t struct_size;
  int32_t dtype;                   // The element type is always known.
  const OF_Shape* shape;           // May be partial.
  const OF_Tensor* constant;       // The elements, if numeric and known before the run; else NULL.
  struct OF_GradientFrame* frame;  // The value belongs to this call.
} OF_Value;

// One call of a gradient function. The host owns the values, until the function returns.
typedef struct OF_GradientFrame {
  uint32_t struct_size;
  const OF_Node* node;  // The function differentiates this node.
  // `inputs` and `outputs` are the node's tensors in the forward pass.
  const OF_Value* const* inputs;
  const OF_Value* const* outputs;
  const OF_Value* const* output_gradients;  // NULL for an output that the result does not use.
  const uint8_t* needs_gradient;            // For each input, whether its gradient is wanted.
  // Level 2. The tangent of each input, or NULL for an input that is held fixed. Only a forward
  // rule gets tangents, and it neither receives nor returns gradients.
  const OF_Value* const* input_tangents;
} OF_GradientFrame;

// Holds the `count` `values` of one argument of an op. Only a list may have several.
typedef struct OF_Values {
  const OF_Value* const* values;
  int64_t count;
} OF_Values;

// The body of OF_Host.parallel_for does the work for the indices [begin, end).
typedef OF_Status* (*OF_RangeFn)(void* user, int64_t begin, int64_t end, int32_t worker);

// The tensors for one argument of an op that a kernel calls. An optional argument may have none.
typedef struct OF_Tensors {
  const OF_Tensor* tensors;  // The host borrows them for the call.
  int64_t count;             // The number of `tensors`.
} OF_Tensors;

// The functions that a plugin may call. An index counts tensors, and the host checks it.
struct OF_Host {
  uint32_t struct_size;
  uint32_t abi_level;  // The highest ABI level that this host offers.

  // Makes a failure, for plugins that have no allocator of their own. Never returns NULL.
  OF_Status* (*new_status)(int32_t code, OF_String message);

  // Nodes.

  // Finds an attr that must be of this kind, or of any kind if `kind` is 0.
  OF_Status* (*find_attr)(const OF_Node* node, OF_String name, int32_t kind, int32_t is_list,
                          const OF_AttrValue** value);
  // Finds the tensors [begin, end) of the input or output argument with this name.
  OF_Status* (*find_argument)(const OF_Node* node, int32_t is_output, OF_String name,
                              int32_t* begin, int32_t* end);

  // Kernels.

  // Makes frame->outputs[index]. Its elements are zeros, unless the kernel has promised
  // OF_KERNEL_WRITES_ALL_OUTPUTS. A NULL shape means the shape that the op's spec gives. Strings
  // start empty, so use set_output to return strings.
  OF_Status* (*allocate_output)(OF_Frame* frame, int32_t index, const OF_Shape* shape);
  // Sets an output to `tensor`. Memory that came from the host is shared, and any other is copied.
  OF_Status* (*set_output)(OF_Frame* frame, int32_t index, const OF_Tensor* tensor);
  // Reuses an input's memory for an output, if nothing else refers to that memory and it has the
  // right type and size. Sets `forwarded` to say whether the memory was reused.
  OF_Status* (*forward_input)(OF_Frame* frame, int32_t input, int32_t output, const OF_Shape* shape,
                              int32_t* forwarded);
  // Allocates a temporary on the frame's device or on the CPU. `tensor` must be zeroed, and the
  // plugin owns it afterwards. The elements are initialised as in allocate_output.
  OF_Status* (*allocate_temp)(OF_Frame* frame, int32_t dtype, const OF_Shape* shape, int32_t on_cpu,
                              OF_Tensor* tensor);
  // Gives the size, in this call, of a dimension that the op's spec names.
  OF_Status* (*named_dim)(OF_Frame* frame, OF_String name, int64_t* size);
  // Calls `body` on ranges that cover [0, total), on the calling thread and others. Returns when
  // all ranges are done, with the first failure. `unit_cost` is an estimate of the CPU cycles for
  // one index. No two bodies of one loop run at once with the same worker index. Loops may nest.
  OF_Status* (*parallel_for)(OF_Frame* frame, int64_t total, int64_t unit_cost, OF_RangeFn body,
                             void* user);
  // Ends the call of an asynchronous kernel, exactly once and from any thread. Takes ownership of
  // `status`.
  void (*finish)(OF_Frame* frame, OF_Status* status);

  // State that lives as long as the session.

  // Makes a Ref output stand for the variable with this name, which starts with no value.
  OF_Status* (*output_variable)(OF_Frame* frame, int32_t output, OF_String name);
  // Makes a Ref output stand for the same variable as a Ref input.
  OF_Status* (*forward_variable)(OF_Frame* frame, int32_t input, int32_t output);
  // Gives the variable behind a Ref input a new value.
  OF_Status* (*assign_variable)(OF_Frame* frame, int32_t input, const OF_Tensor* value);
  // Finds the resource with this type and name among those of the kernel's own library, and gives
  // the caller a reference to it. If there is no such resource, `create` makes it with one
  // reference, which the session keeps. If `create` is NULL, a missing resource is an error.
  OF_Status* (*find_resource)(OF_Frame* frame, OF_String type, OF_String name,
                              OF_Status* (*create)(void* user, OF_Buffer** resource), void* user,
                              OF_Buffer** resource);
  // Drops the session's reference to a resource.
  OF_Status* (*delete_resource)(OF_Frame* frame, OF_String type, OF_String name);

  // Shape functions.

  // Makes a size. A `value` of -1 makes a new unknown size.
  OF_Status* (*make_dim)(OF_ShapeFrame* frame, int64_t value, const OF_SymbolicDim** dim);
  // Gives the size that results from applying an OF_DIM_* operation to `a` and `b`.
  OF_Status* (*combine_dims)(OF_ShapeFrame* frame, int32_t operation, const OF_SymbolicDim* a,
                             const OF_SymbolicDim* b, const OF_SymbolicDim** dim);
  // Makes a shape from the sizes in `dims`. A NULL element is a new unknown size, and if `dims`
  // itself is NULL, every size is unknown.
  OF_Status* (*make_shape)(OF_ShapeFrame* frame, int64_t rank, const OF_SymbolicDim* const* dims,
                           const OF_SymbolicShape** shape);
  // Gives the value of an input, or NULL if the value is not known before the run.
  OF_Status* (*input_value)(OF_ShapeFrame* frame, int32_t index, const OF_Tensor** value);
  // Reads an input that is a vector of integers as a shape, with unknowns for any missing values.
  OF_Status* (*input_as_shape)(OF_ShapeFrame* frame, int32_t index, const OF_SymbolicShape** shape);

  // Gradient functions.

  // Applies an op, which is looked for in the gradient's own library first. With `inherit_attrs`,
  // an attr that is neither given nor implied by the arguments takes the value that it has in the
  // frame's node. `outputs` gets all output tensors, in order. An op that no wanted gradient needs
  // is never run.
  OF_Status* (*emit_op)(OF_GradientFrame* frame, OF_String op, const OF_Values* arguments,
                        int32_t num_arguments, const OF_Attr* attrs, int32_t num_attrs,
                        int32_t inherit_attrs, OF_Values* outputs);
  // Makes a constant from a copy of the tensor.
  OF_Status* (*emit_constant)(OF_GradientFrame* frame, const OF_Tensor* tensor,
                              const OF_Value** value);
  // Gives the function's result: a value, or NULL for none, for each of the node's inputs. A
  // forward rule gives one for each output.
  OF_Status* (*return_gradients)(OF_GradientFrame* frame, OF_Values gradients);

  // Optional functions, which an earlier host lacks.

  // Does what allocate_temp does, for code that has no frame at hand. The memory is on the device
  // of the kernel whose constructor or call is running on this thread, and its elements are zeros.
  OF_Status* (*allocate_on_device)(int32_t dtype, const OF_Shape* shape, OF_Tensor* tensor);
  // Fails unless the input is a Ref or is `mutable`, so that a write to it would not be lost.
  OF_Status* (*check_mutable)(OF_Frame* frame, int32_t input);

  // Level 2.

  // Gives an input's type according to its spec and the node's attrs, even if it is left out.
  OF_Status* (*declared_type)(const OF_Node* node, int32_t input, int32_t* dtype);
  // Gives the seed of this call of a random op.
  OF_Status* (*random_seed)(OF_Frame* frame, uint64_t* seed);
  // Runs an op, which is looked for in the kernel's own library first, on the frame's device,
  // threads and stream. Its mutable inputs change in place. `receive` is called with each of the
  // other outputs, in order. It borrows the output, and may take a reference to it.
  OF_Status* (*call_op)(OF_Frame* frame, OF_String op, const OF_Tensors* arguments,
                        int32_t num_arguments, const OF_Attr* attrs, int32_t num_attrs,
                        OF_Status* (*receive)(void* user, const OF_Tensor* output), void* user);
};

// ---- What a plugin hands to the host ------------------------------------------------------------

// Kinds of clause, each with what OF_Clause.text and .number hold.
enum {
  // These clauses describe an op.
  OF_CLAUSE_INPUT = 1,       // A spec, as in "points: T[B, N, 3]".
  OF_CLAUSE_OUTPUT = 2,      // A spec.
  OF_CLAUSE_ATTR = 3,        // A spec, as in "k: int >= 1 = 3".
  OF_CLAUSE_DOC = 4,         // A summary, a description, and lines of "name: text".
  OF_CLAUSE_STATEFUL = 5,    // Nothing.
  OF_CLAUSE_DEPRECATED = 6,  // An explanation; the version that deprecated the op.
  OF_CLAUSE_RANDOM = 7,      // Nothing; level 2.
  OF_CLAUSE_BATCHABLE = 8,   // Nothing; level 2.
  // These clauses describe a kernel.
  OF_CLAUSE_DEVICE = 32,       // A device type, as in "CPU", or "DEFAULT" as a fallback for any.
  OF_CLAUSE_TYPE = 33,         // A type attr; a type that it may have. Repeat it to allow several.
  OF_CLAUSE_HOST_MEMORY = 34,  // An argument that stays in the CPU's memory.
  OF_CLAUSE_LABEL = 35,        // Only a node whose attr "_kernel" has this text gets the kernel.
  OF_CLAUSE_PRIORITY = 36      // Nothing; the priority. The highest priority wins.
};

// A clause is one statement about an op or a kernel. Its `kind` is an OF_CLAUSE_* value, which says
// what `text` and `number` hold. The host parses the text.
typedef struct OF_Clause {
  int32_t kind;
  int32_t line;  // In the declaration's file; 0 for the declaration's own line.
  OF_String text;
  int64_t number;
} OF_Clause;

// The part that every kind of declaration has: a name, a source location and clauses.
typedef struct OF_Statement {
  OF_String op;  // This names the op, or the type of a device.
  // Error messages say that the declaration is in this `file`, at this `line`.
  OF_String file;
  int32_t line;
  int32_t num_clauses;
  const OF_Clause* clauses;  // An op's inputs and outputs take their order from here.
} OF_Statement;

// Declares an op's interface, through the clauses of its `statement`.
typedef struct OF_OpDecl {
  uint32_t struct_size;
  const struct OF_OpDecl* next;  // The manifest's list of ops goes on here, or ends with NULL.
  OF_Statement statement;
  OF_Status* (*infer_shapes)(void* user, OF_ShapeFrame* frame);  // May be NULL.
  void* user;  // This is passed to `infer_shapes`.
} OF_OpDecl;

// OF_KernelDecl.flags.
enum {
  // `compute` only starts the call, which OF_Host.finish ends, unless `compute` returns a failure.
  OF_KERNEL_ASYNC = 1
};

// OF_KernelDecl.promises. A host ignores any promise that it does not know.
enum {
  // The kernel writes each element of its outputs and temporaries before it is read, so the host
  // need not fill them with zeros.
  OF_KERNEL_WRITES_ALL_OUTPUTS = 1
};

// Declares a kernel. Its `statement` names the op, and says which devices and types it is for.
typedef struct OF_KernelDecl {
  uint32_t struct_size;
  uint32_t flags;  // This is OF_KERNEL_ASYNC or 0.
  // The manifest's list of kernels goes on here, or ends with NULL.
  const struct OF_KernelDecl* next;
  OF_Statement statement;
  // Makes the kernel object for one node. If `create` is NULL, `compute` gets `user` as its kernel.
  OF_Status* (*create)(void* user, const OF_Node* node, void** kernel);
  OF_Status* (*compute)(void* kernel, OF_Frame* frame);  // May run concurrently.
  void (*destroy)(void* kernel);                         // May be NULL.
  void* user;                                            // This is passed to `create`.
  uint64_t promises;  // This is OF_KERNEL_WRITES_ALL_OUTPUTS or 0.
} OF_KernelDecl;

// Declares the gradient of the op that its `statement` names.
typedef struct OF_GradientDecl {
  uint32_t struct_size;
  const struct OF_GradientDecl* next;  // The list of gradients goes on here, or ends with NULL.
  OF_Statement statement;
  // NULL marks the op as not differentiable: no gradient flows through it.
  OF_Status* (*differentiate)(void* user, OF_GradientFrame* frame);
  void* user;  // This is passed to `differentiate`.
} OF_GradientDecl;

// A type of device, whose name, as in "GPU", is the statement's `op`. Every function but `clear` is
// required, and may be called from any thread. A device and its streams last as long as the
// process.
//
// A stream is a queue: its work runs in order, at some time after the call that queued it has
// returned. An event marks all the work that was on a stream when the event was recorded. The host
// never passes a size of zero.
typedef struct OF_DeviceDecl {
  uint32_t struct_size;
  const struct OF_DeviceDecl* next;  // The list of device types goes on here, or ends with NULL.
  OF_Statement statement;            // The statement names the type, and needs no clauses.
  void* user;                        // This is passed to `count` and `open`.
  // Counts the devices. A failure means that there are none, and says why.
  OF_Status* (*count)(void* user, int32_t* count);
  // Opens the device with this index. The other functions get what it writes to `device`.
  OF_Status* (*open)(void* user, int32_t index, void** device, OF_String* description);

  // Allocates memory that is aligned to 64 bytes or more, or fails with OF_RESOURCE_EXHAUSTED.
  OF_Status* (*allocate)(void* device, uint64_t bytes, void** memory);
  // Frees memory that `allocate` gave.
  OF_Status* (*deallocate)(void* device, void* memory);

  // Makes a new stream, which is never destroyed.
  OF_Status* (*create_stream)(void* device, void** stream);
  // Waits for all work on a stream, or on the whole device if `stream` is NULL.
  OF_Status* (*synchronize)(void* device, void* stream);

  // Queues a copy from the CPU's memory. It must have read `from` by the time that it returns.
  OF_Status* (*copy_to_device)(void* device, void* stream, void* to, const void* from,
                               uint64_t bytes);
  // Copies to the CPU's memory. It must have written `to` by the time that it returns.
  OF_Status* (*copy_to_host)(void* device, void* stream, void* to, const void* from,
                             uint64_t bytes);
  // Queues a copy from the memory of `source`, which is `device` or another device of its type.
  OF_Status* (*copy_between)(void* device, void* stream, void* to, void* source, const void* from,
                             uint64_t bytes);

  // Makes an event that happens when all the work that is now on the stream is done.
  OF_Status* (*record_event)(void* device, void* stream, void** event);
  // Holds a stream back until an event, which may be another device's, has happened.
  OF_Status* (*wait_for_event)(void* device, void* stream, void* event);
  // Says whether an event has happened, without waiting for it.
  OF_Status* (*query_event)(void* device, void* event, int32_t* has_happened);
  // Frees an event. It may not have happened yet, and streams may still be waiting for it.
  OF_Status* (*destroy_event)(void* device, void* event);

  // The host calls `begin_kernel` and `end_kernel` on a kernel's thread, before and after the
  // kernel. `end_kernel` reports a launch that failed.
  OF_Status* (*begin_kernel)(void* device);
  OF_Status* (*end_kernel)(void* device);

  // Fills memory with zeros. If `clear` is NULL or gives OF_UNIMPLEMENTED, the host copies zeros
  // there.
  OF_Status* (*clear)(void* device, void* stream, void* memory, uint64_t bytes);
} OF_DeviceDecl;

// Level 2. A function computes one element of an op's `...`. The host makes the op's kernels, and
// the ops for its derivatives, from the function. The host allocates the outputs. On the CPU it
// also converts types, runs the threads, and sums the gradients of inputs that all elements share.

// OF_FunctionParameter.flags.
enum {
  OF_PARAMETER_OUTPUT = 1,
  OF_PARAMETER_OPTIONAL = 2,
  OF_PARAMETER_RETURNED = 4  // The output is the return value. Only messages use this.
};

// A function has a parameter for each input, each attr that the inputs do not decide, and each
// output.
typedef struct OF_FunctionParameter {
  int32_t dtype;   // OF_INVALID means T: a number of the body's type, with derivatives.
  int32_t rank;    // This does not count `...`.
  uint32_t flags;  // Any of OF_PARAMETER_*.
} OF_FunctionParameter;

// The arrays of one parameter, for a run of elements. All have the same type and layout.
//
// On the CPU the arrays have the parameter's type or the body's, and hold zeros for an argument
// that the caller left out. If no parameter has dimensions, then a shared T, integer or bool is
// repeated for each element, and the gradient of a shared T has one entry for each element.
//
// On another device the arrays are the caller's tensors, or NULL for an argument that is left out.
// Only attrs are converted, and they stay in the CPU's memory.
typedef struct OF_FunctionArgument {
  const char* name;     // This is the name in the spec, and ends in a zero byte.
  const int64_t* dims;  // The sizes after `...`, which are zeros for an input that is left out.
  int64_t size;         // This is the product of `dims`.
  int64_t stride;       // The step between elements: `size`, or 0 if all share the argument.
  int32_t dtype;        // This is the type of each array.
  uint8_t is_given;     // It is 0 only for an optional input that is left out.
  uint8_t is_attr;      // A list attr has one dimension.
  void* values;         // An input's values, or where a forward body puts an output's result.
  void* tangents[2];    // An input of the type T has a tangent array for each direction.
  // Only a reverse body uses this array. For an output of the type T, it holds the output's
  // gradient. For an input of the type T, it receives the input's gradient, and is NULL if that
  // gradient is not wanted. On the CPU, a shared input's gradient is accumulated here in the order
  // of the elements, unless the array has one entry for each element.
  void* gradient;
} OF_FunctionArgument;

// One call of a body. On the CPU several may run at once, for parts of one kernel call.
typedef struct OF_FunctionFrame {
  uint32_t struct_size;
  int32_t is_reverse;                    // This is OF_FunctionBody.is_reverse.
  int64_t count;                         // The body runs on this many elements.
  const OF_FunctionArgument* arguments;  // There is an argument for each parameter.
  OF_Frame* frame;                       // This kernel call provides the device's stream.
} OF_FunctionFrame;

// A forward body computes the outputs' derivatives in `order` directions, so order 0 computes the
// outputs' values. A body with `is_reverse` set takes the gradients of those results, and computes
// the inputs' gradients.
typedef struct OF_FunctionBody {
  int32_t dtype;  // OF_DOUBLE is for nodes that have a double, and OF_FLOAT for all others.
  int32_t order;
  int32_t is_reverse;
  OF_Status* (*run)(const OF_FunctionFrame* frame);  // NULL counts as no body.
} OF_FunctionBody;

// A function, with its `parameters` and `bodies`, for an op of the same plugin. The `statement` has
// a kernel's clauses. The host uses bodies of the orders 0, 1 and 2.
typedef struct OF_FunctionDecl {
  uint32_t struct_size;
  const struct OF_FunctionDecl* next;  // The list of functions goes on here, or ends with NULL.
  OF_Statement statement;
  OF_String name;  // Messages call the function by this name.
  int32_t num_parameters;
  int32_t num_bodies;
  const OF_FunctionParameter* parameters;
  const OF_FunctionBody* bodies;
} OF_FunctionDecl;

// Everything that a plugin offers. Once the manifest is returned, neither it nor anything that it
// points to may change.
typedef struct OF_Manifest {
  uint32_t struct_size;
  uint32_t abi_level;  // The lowest level that the plugin needs. Write a number, not OF_ABI_LEVEL.
  // `ops`, `kernels` and `gradients` each start a linked list, and are NULL if it is empty.
  const OF_OpDecl* ops;
  const OF_KernelDecl* kernels;
  const OF_GradientDecl* gradients;
  // The error that the plugin met while building its declarations, or NULL. It is never released.
  const OF_Status* failure;
  const OF_DeviceDecl* devices;      // This starts the list of device types, or is NULL.
  const OF_FunctionDecl* functions;  // Level 2. This starts the list of functions, or is NULL.
  // Level 2. This starts the list of forward rules, or is NULL. Each is called as a gradient
  // function is, but reads `input_tangents`, and returns a tangent or NULL for each output.
  const OF_GradientDecl* tangents;
} OF_Manifest;

// The one function that a plugin exports.
__attribute__((visibility("default"))) const OF_Manifest* OF_PluginManifest(void);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPFORGE_PLUGIN_ABI_H_
