package opforge

// #include "opforge/c_api.h"
import "C"

// Signature holds the tensors of a SavedModel's signature, by name.
type Signature struct {
	Inputs  map[string]Output
	Outputs map[string]Output
}

// LoadSavedModel reads one signature of the TensorFlow SavedModel in a folder, with the values of
// its variables. Load the plugins of its ops first.
func LoadSavedModel(folder, signature string) (*Graph, error) {
	var a arena
	defer a.free()
	var c *C.OF_Graph
	return adoptGraph(&c, check(C.OF_LoadSavedModel(a.text(folder), a.text(signature), &c)))
}

// Signature returns the signature that the graph was loaded with. It is empty unless the graph came
// from a SavedModel.
func (g *Graph) Signature() (s Signature) {
	_ = g.use(func(c *C.OF_Graph) error {
		s.Inputs = g.named(func(i C.int32_t, name *C.OF_String) C.OF_Output { return C.OF_GraphSignatureInput(c, i, name) })
		s.Outputs = g.named(func(i C.int32_t, name *C.OF_String) C.OF_Output { return C.OF_GraphSignatureOutput(c, i, name) })
		return nil
	})
	return s
}

// named collects the signature's inputs or its outputs. The caller must be inside g.use.
func (g *Graph) named(tensorAt func(C.int32_t, *C.OF_String) C.OF_Output) map[string]Output {
	named := map[string]Output{}
	for i := C.int32_t(0); ; i++ {
		var name C.OF_String
		tensor := tensorAt(i, &name)
		if tensor.operation == nil {
			return named
		}
		named[goString(name)] = g.output(tensor)
	}
}
