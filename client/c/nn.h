// The C API: nets of layers. A net writes a graph, and its user runs that in a session.
//
// Only one thread at a time may use a net or its layers.

#ifndef OPFORGE_C_NN_H_
#define OPFORGE_C_NN_H_

#include "opforge/c/gradients.h"
#include "opforge/c/graph.h"
#include "opforge/c/session.h"
#include "opforge/c/values.h"

#ifdef __cplusplus
extern "C" {
#endif

// A net is a set of layers that are joined by the names of the blobs which they need and provide.
typedef struct OF_Net OF_Net;
// A layer, which belongs to a net and lives as long as the net.
typedef struct OF_Layer OF_Layer;

// Makes an empty net, which keeps the graph alive. `seed` decides the initial values of the
// built-in layers' parameters.
OF_EXPORT OF_Status* OF_NewNet(OF_Graph* graph, int64_t seed, OF_Net** net);
// Frees the net with its layers, blobs and program. The nodes that it added stay in the graph.
OF_EXPORT void OF_DeleteNet(OF_Net* net);

// A layer's forward function. It adds nodes to the graph, within `scope` and on `device`, and
// appends the layer's outputs to `tops`. The `bottoms` are the layer's inputs.
typedef OF_Status* (*OF_ForwardFn)(void* user, OF_String scope, OF_String device,
                                   const OF_Output* bottoms, int32_t num_bottoms, OF_Results* tops);

// Describes a layer. If `op` is set, the layer applies that op. Otherwise, if `forward` is set, the
// caller defines the layer. Otherwise `kind` names one of the built-in layers:
//
//   Linear      in_features, out_features, bias = true
//   Conv2d      in_channels, out_channels, kernel_size, stride = 1, padding = "VALID", bias = true
//   MaxPool2d   kernel_size, stride = 0 (as kernel_size), padding = "VALID"
//   Flatten, SquaredError, CrossEntropy
typedef struct OF_LayerSpec {
  uint32_t struct_size;
  int32_t num_attrs;
  // The scope of the layer's nodes and parameters. If empty, the scope is the name of the first
  // blob that the layer provides, or else its kind.
  OF_String name;
  OF_String kind;  // Names a built-in layer. Other layers use the kind only in names and messages.
  OF_String op;
  const OF_Attr* attrs;  // These are the op's attrs, or the built-in layer's settings.
  OF_ForwardFn forward;
  // The layer's backward function, or NULL to use the gradients of its ops. The step's inputs are
  // the bottoms, and then the values of the layer's parameters.
  OF_BackwardFn backward;
  void* user;  // Passed to `forward` and `backward`, which only OF_NetCompile calls.
} OF_LayerSpec;

// Makes a layer, which the net owns. It adds no node until it is used and the net is compiled.
OF_EXPORT OF_Status* OF_NetNewLayer(OF_Net* net, const OF_LayerSpec* spec, OF_Layer** layer);

// Adds an input blob, which each run feeds. `shape` may be partial.
OF_EXPORT OF_Status* OF_NetAddInput(OF_Net* net, OF_String name, int32_t dtype,
                                    const OF_Shape* shape, int32_t needs_gradient);
// Adds a use of a layer to the net. Layers may be added in any order, and all uses of a layer share
// its parameters. Its nodes, parameters, gradients and updates ask for `device`, which may be
// empty.
OF_EXPORT OF_Status* OF_NetAddLayer(OF_Net* net, OF_Layer* layer, const OF_String* needs,
                                    int32_t num_needs, const OF_String* provides,
                                    int32_t num_provides, OF_String device);

// Applies a layer from within another layer's forward function. `tops` is valid until the next call
// of this function.
OF_EXPORT OF_Status* OF_NetApplyLayer(OF_Net* net, OF_Layer* layer, const OF_Output* bottoms,
                                      int32_t num_bottoms, OF_String device, const OF_Output** tops,
                                      int32_t* num_tops);
// Returns the value of the layer's parameter with this name. Call it from the layer's forward
// function. A parameter that does not exist yet is made on `device`, and starts as `initial_value`.
OF_EXPORT OF_Status* OF_LayerAddParam(OF_Layer* layer, OF_String name, OF_Output initial_value,
                                      OF_String device, OF_Output* value);

// Chooses a net's loss and optimizer. The optimizers and their attrs are:
//
//   SGD    learning_rate, momentum = 0, nesterov = false
//   Adam   learning_rate = 0.001, beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8
//
// Each float attr becomes a node of the same name, which a run may feed.
typedef struct OF_CompileOptions {
  uint32_t struct_size;
  int32_t num_optimizer_attrs;
  int32_t num_overrides;
  OF_String loss;                        // Empty for the blob "loss", if there is one.
  OF_String optimizer;                   // Empty for none.
  const OF_Attr* optimizer_attrs;        // An attr that has a default may be left out.
  const OF_GradientOverride* overrides;  // These replace the gradients of some ops.
} OF_CompileOptions;

// The nodes and tensors that a session runs to initialise and train a compiled net.
typedef struct OF_NetProgram {
  uint32_t struct_size;
  int32_t num_results;  // 0 if there is no loss.
  // The loss, and then the gradient of each parameter that has a gradient.
  const OF_Output* results;
  const OF_Operation* init;  // Gives every variable its first value.
  // Runs a whole training step. In a run that is fed the `results`, it only applies the update.
  // NULL if there is no optimizer.
  const OF_Operation* update;
  // Like `init`, but a variable that already has a value in a cluster keeps it. Run this node once,
  // before any other.
  const OF_Operation* init_missing;
} OF_NetProgram;

// Adds the net's nodes to the graph. A net is compiled only once, and the program lives as long as
// the net.
OF_EXPORT OF_Status* OF_NetCompile(OF_Net* net, const OF_CompileOptions* options,
                                   const OF_NetProgram** program);

// A named tensor: an input, what a layer provides, or a parameter. It lives as long as the net.
typedef struct OF_Blob {
  uint32_t struct_size;
  OF_String name;      // OF_NetFindBlob finds the blob by this name.
  OF_Output value;     // A run fetches this tensor to read the blob.
  OF_Output gradient;  // The gradient of the loss, if any reaches the blob.
  // NULL unless the blob is a parameter. To set the parameter, run this node and feed its input 1.
  const OF_Operation* initializer;
} OF_Blob;

// Returns a blob of a compiled net, or NULL if `index` is out of range. If `layer` is not NULL,
// `index` counts only the parameters of that layer and of the layers that it applies.
OF_EXPORT const OF_Blob* OF_NetBlob(const OF_Net* net, const OF_Layer* layer, int32_t index);
// Finds the blob with this name. If there is none, the error suggests similar names.
OF_EXPORT OF_Status* OF_NetFindBlob(const OF_Net* net, OF_String name, const OF_Blob** blob);

// Makes a new graph of only the nodes that `outputs` need, under the same names. Each variable
// becomes a constant with the value that it has in `session`, which must be a session of `graph`.
OF_EXPORT OF_Status* OF_FreezeGraph(const OF_Graph* graph, OF_Session* session,
                                    const OF_Output* outputs, int32_t num_outputs,
                                    OF_Graph** frozen);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPFORGE_C_NN_H_
