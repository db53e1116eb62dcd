package opforge

/*
#include "opforge/c_api.h"

static OF_Status* find_outputs(const OF_Operation* operation, OF_String name, int32_t* range) {
  const OF_Node* node = OF_OperationNode(operation);
  return node->host->find_argument(node, 1, name, &range[0], &range[1]);
}
*/
import "C"

import (
	"fmt"
	"unsafe"
)

// Operation is a node of a graph, and never changes. Each node has exactly one Operation, so
// operations and outputs can be compared with == and used as map keys.
type Operation struct {
	graph   *Graph
	c       *C.OF_Operation // Valid while the graph, or a session of it, is open.
	name    string
	op      string
	device  string
	outputs []outputInfo
}

type outputInfo struct {
	dtype DataType
	shape Shape
}

func describe(graph *Graph, c *C.OF_Operation) *Operation {
	node := C.OF_OperationNode(c)
	op := &Operation{graph, c, goString(node.name), goString(node.op), goString(C.OF_OperationDevice(c)), nil}
	for i, dtype := range unsafe.Slice(node.output_types, node.num_outputs) {
		output := outputInfo{dtype: DataType(dtype)}
		if dims := dimsOf(C.OF_OutputShape(C.OF_Output{c, C.int64_t(i)})); dims != nil {
			output.shape = MakeShape(dims...)
		}
		op.outputs = append(op.outputs, output)
	}
	return op
}

func (op *Operation) orZero() *Operation {
	if op == nil {
		return &Operation{}
	}
	return op
}

// Name returns the node's name, as in "input/Placeholder".
func (op *Operation) Name() string { return op.orZero().name }

// Type returns the name of the node's op, as in "MatMul".
func (op *Operation) Type() string { return op.orZero().op }

// Device returns the device that the node asks for, or "" if any will do.
func (op *Operation) Device() string { return op.orZero().device }

// NumOutputs returns the number of the node's output tensors.
func (op *Operation) NumOutputs() int { return len(op.orZero().outputs) }

// Output returns one of the node's output tensors. A bad index causes an error when the result is
// used.
func (op *Operation) Output(index int) Output { return Output{op, index} }

// NamedOutputs returns the tensors of the output that has this name in the op's spec, or nil if
// there is no such output or the graph is closed.
func (op *Operation) NamedOutputs(name string) (outputs OutputList) {
	var span [2]C.int32_t
	if op.orZero().graph.call(name, func(_ *C.OF_Graph, name C.OF_String) *C.OF_Status {
		return C.find_outputs(op.c, name, &span[0])
	}) != nil {
		return nil
	}
	for i := span[0]; i < span[1]; i++ {
		outputs = append(outputs, op.Output(int(i)))
	}
	return outputs
}

// NamedOutput is [Operation.NamedOutputs] for an output that is one tensor.
func (op *Operation) NamedOutput(name string) Output {
	if outputs := op.NamedOutputs(name); len(outputs) == 1 {
		return outputs[0]
	}
	return Output{}
}

// Output is one output tensor of a node.
type Output struct {
	Op    *Operation
	Index int
}

func (o Output) info() outputInfo {
	if o.Index < 0 || o.Index >= o.Op.NumOutputs() {
		return outputInfo{}
	}
	return o.Op.outputs[o.Index]
}

// DataType returns the type of the tensor's elements.
func (o Output) DataType() DataType { return o.info().dtype }

// Shape returns the tensor's shape, as far as it is known before a run.
func (o Output) Shape() Shape { return o.info().shape }

// String returns the tensor's name, as in "input/Placeholder:0".
func (o Output) String() string {
	if o.Op == nil {
		return "<nil>"
	}
	return fmt.Sprintf("%s:%d", o.Op.name, o.Index)
}

// OutputList is the tensors of an argument that takes or gives a list.
type OutputList []Output

// Input is what a node gets for one argument: an [Output] or an [OutputList].
type Input interface{ isInput() }

func (Output) isInput()     {}
func (OutputList) isInput() {}

// Nodes reach C only through appendOperations and appendOutputs, so C never gets the address of a
// node whose graph has been freed.
func (g *Graph) appendOperations(to []*C.OF_Operation, ops []*Operation) ([]*C.OF_Operation, error) {
	for _, op := range ops {
		if err := g.checkMember(op); err != nil {
			return to, err
		}
		to = append(to, op.c)
	}
	return to, nil
}

func (g *Graph) appendOutputs(to []C.OF_Output, outputs ...Output) ([]C.OF_Output, error) {
	for _, o := range outputs {
		if err := g.checkMember(o.Op); err != nil {
			return to, err
		}
		if o.DataType() == 0 {
			return to, invalid("there is no output %v: the node has %d", o, o.Op.NumOutputs())
		}
		to = append(to, C.OF_Output{o.Op.c, C.int64_t(o.Index)})
	}
	return to, nil
}

func (g *Graph) checkMember(op *Operation) error {
	if op == nil || op.graph == nil {
		return invalid("an Operation is nil: the graph has no node of that name, or adding it failed")
	}
	if op.graph != g {
		return invalid("node '%s' belongs to another graph", op.name)
	}
	return nil
}
