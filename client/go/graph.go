package opforge

// #include "opforge/c_api.h"
import "C"

import (
	"io"
	"sync"
	"unsafe"
)

// Graph is a set of nodes, which only grows.
type Graph struct {
	handle     *handle[*C.OF_Graph]
	mutex      sync.Mutex
	operations map[*C.OF_Operation]*Operation
}

// NewGraph makes an empty graph.
func NewGraph() *Graph {
	var c *C.OF_Graph
	// If memory runs out, g is nil and each use fails.
	g, _ := adoptGraph(&c, check(C.OF_NewGraph(&c)))
	return g
}

// LoadGraph reads a file, binary or text, that OpForge saved or TensorFlow froze, or the signature
// "serving_default" of a SavedModel's folder. Load the plugins of its ops first.
func LoadGraph(path string) (*Graph, error) {
	var c *C.OF_Graph
	return adoptGraph(&c, withText(path, func(path C.OF_String) *C.OF_Status { return C.OF_LoadGraph(path, &c) }))
}

// ParseGraph is [LoadGraph] for the content of a file.
func ParseGraph(content []byte) (*Graph, error) {
	var a arena
	defer a.free()
	var c *C.OF_Graph
	bytes := C.OF_String{data: (*C.char)(unsafe.Pointer(place(&a, content))), size: C.uint64_t(len(content))}
	return adoptGraph(&c, check(C.OF_ParseGraph(bytes, &c)))
}

func adoptGraph(c **C.OF_Graph, err error) (*Graph, error) {
	if err != nil {
		return nil, err
	}
	handle := newHandle(*c, func(c *C.OF_Graph) { C.OF_DeleteGraph(c) })
	return &Graph{handle: handle, operations: map[*C.OF_Operation]*Operation{}}, nil
}

// Close frees the graph's constants without waiting for the garbage collector. The graph's sessions
// keep working with the operations that were found or added before.
func (g *Graph) Close() error { return g.owner().close("Graph") }

// Save writes a protobuf that TensorFlow reads too: text if path ends in ".pbtxt", else binary.
func (g *Graph) Save(path string) error {
	return g.call(path, func(c *C.OF_Graph, path C.OF_String) *C.OF_Status { return C.OF_SaveGraph(c, path) })
}

// WriteTo writes the binary protobuf.
func (g *Graph) WriteTo(w io.Writer) (int64, error) {
	if w == nil {
		return 0, invalid("the Writer is nil")
	}
	var bytes C.OF_Tensor
	defer C.OF_ReleaseTensor(&bytes)
	err := g.use(func(c *C.OF_Graph) error { return check(C.OF_SerializeGraph(c, C.OF_GRAPH_BINARY, &bytes)) })
	if err != nil {
		return 0, err
	}
	n, err := w.Write(C.GoBytes(bytes.data, C.int(bytes.shape.inline_dims[0])))
	return int64(n), err
}

// Operation returns the node with this name, or nil. To get an error instead, use [Graph.Output].
func (g *Graph) Operation(name string) (op *Operation) {
	_ = g.call(name, func(c *C.OF_Graph, name C.OF_String) *C.OF_Status {
		var found *C.OF_Operation
		status := C.OF_GraphFindOperation(c, name, &found)
		op = g.operation(found)
		return status
	})
	return op
}

// Output finds a tensor by a name such as "node:1", or "node" for the node's first output. The
// error suggests similar names.
func (g *Graph) Output(name string) (output Output, err error) {
	err = g.call(name, func(c *C.OF_Graph, name C.OF_String) *C.OF_Status {
		var found C.OF_Output
		status := C.OF_GraphFindOutput(c, name, &found)
		output = g.output(found)
		return status
	})
	return output, err
}

// Operations returns the nodes, each after its inputs.
func (g *Graph) Operations() (ops []*Operation) {
	_ = g.use(func(c *C.OF_Graph) error {
		ops = make([]*Operation, C.OF_GraphNumOperations(c))
		for i := range ops {
			ops[i] = g.operation(C.OF_GraphOperation(c, C.int64_t(i)))
		}
		return nil
	})
	return ops
}

func (g *Graph) owner() *handle[*C.OF_Graph] {
	if g == nil {
		return nil
	}
	return g.handle
}

func (g *Graph) use(f func(*C.OF_Graph) error) error { return g.owner().use("Graph", f) }

func (g *Graph) call(text string, f func(*C.OF_Graph, C.OF_String) *C.OF_Status) error {
	return g.owner().call("Graph", text, f)
}

// operation returns the unique Operation for a node. The caller must be inside g.use.
func (g *Graph) operation(c *C.OF_Operation) *Operation {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if c != nil && g.operations[c] == nil {
		g.operations[c] = describe(g, c)
	}
	return g.operations[c]
}

func (g *Graph) output(c C.OF_Output) Output { return Output{g.operation(c.operation), int(c.index)} }
