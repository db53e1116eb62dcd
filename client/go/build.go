package opforge

// #include "opforge/c_api.h"
import "C"

// OpSpec describes a node to add. The functions of package op fill one in.
type OpSpec struct {
	Type   string // The op's name, as in "MatMul".
	Scope  string // A scope from [Graph.ReserveScope], or "".
	Name   string // By default Type. A name that is taken gets a suffix: "x", "x_1", "x_2".
	Device string
	Input  []Input // One for each of the op's input arguments, with nil to leave an optional one out.
	// Each value is an int64, float32, float64, bool, string, DataType, Shape or *Tensor, or a slice
	// of such a type. Attrs that the inputs decide, or that have defaults, may be left out.
	Attrs               map[string]any
	ControlDependencies []*Operation // Nodes that must have run before this one does.
}

// AddOperation checks a node's attrs, types and shapes, and adds it.
func (g *Graph) AddOperation(spec OpSpec) (op *Operation, err error) {
	err = g.use(func(c *C.OF_Graph) error {
		var a arena
		defer a.free()
		converted, err := g.convert(&a, spec)
		if err != nil {
			return within(err, "%s", spec.Type)
		}
		var added *C.OF_Operation
		err = check(C.OF_GraphAddOperation(c, converted, &added))
		op = g.operation(added)
		return err
	})
	return op, err
}

func (g *Graph) convert(a *arena, spec OpSpec) (_ *C.OF_OperationSpec, err error) {
	var inputs []C.OF_Output
	sizes := make([]C.int32_t, len(spec.Input))
	for i, input := range spec.Input {
		list, isList := input.(OutputList)
		if !isList && input != nil {
			output, _ := input.(Output)
			list = OutputList{output}
		}
		sizes[i] = C.int32_t(len(list))
		if inputs, err = g.appendOutputs(inputs, list...); err != nil {
			return nil, within(err, "input %d", i)
		}
	}
	controls, err := g.appendOperations(nil, spec.ControlDependencies)
	if err != nil {
		return nil, within(err, "control dependencies")
	}
	attrs, err := a.attrs(spec.Attrs)
	if err != nil {
		return nil, err
	}
	return &C.OF_OperationSpec{
		struct_size:        C.sizeof_OF_OperationSpec,
		op:                 a.text(spec.Type),
		scope:              a.text(spec.Scope),
		name:               a.text(spec.Name),
		device:             a.text(spec.Device),
		num_arguments:      C.int32_t(len(sizes)),
		num_attrs:          C.int32_t(len(attrs)),
		num_control_inputs: C.int32_t(len(controls)),
		argument_sizes:     place(a, sizes),
		inputs:             place(a, inputs),
		attrs:              place(a, attrs),
		control_inputs:     place(a, controls),
	}, nil
}

// ReserveScope returns a new scope within parent, with a suffix if the name is taken: "input",
// "input_1".
func (g *Graph) ReserveScope(parent, name string) (scope string, err error) {
	var a arena
	defer a.free()
	err = g.call(name, func(c *C.OF_Graph, name C.OF_String) *C.OF_Status {
		var reserved C.OF_String
		status := C.OF_GraphNewScope(c, a.text(parent), name, &reserved)
		scope = goString(reserved)
		return status
	})
	return scope, err
}

// AddGradients adds the nodes for the gradient of the sum of all elements of y, in a scope
// "gradients" within scope. It returns one output for each x, which is zeros if no y depends on
// that x. dy holds the gradient that flows into each y, or is nil for tensors of ones.
func (g *Graph) AddGradients(scope string, y, x, dy []Output) (gradients []Output, err error) {
	if len(dy) != 0 && len(dy) != len(y) {
		return nil, invalid("there are %d tensors in y, but %d in dy", len(y), len(dy))
	}
	err = g.use(func(c *C.OF_Graph) error {
		var a arena
		defer a.free()
		var lists [3]*C.OF_Output
		for i, outputs := range [][]Output{y, x, dy} {
			list, err := g.appendOutputs(nil, outputs...)
			if err != nil {
				return within(err, "gradients")
			}
			lists[i] = place(&a, list)
		}
		spec := C.OF_GradientSpec{
			struct_size:          C.sizeof_OF_GradientSpec,
			num_ys:               C.int32_t(len(y)),
			num_xs:               C.int32_t(len(x)),
			zeros_if_unconnected: 1,
			ys:                   lists[0],
			xs:                   lists[1],
			grad_ys:              lists[2],
			scope:                a.text(scope),
		}
		results := make([]C.OF_Output, len(x))
		if err := check(C.OF_GraphAddGradients(c, &spec, first(results))); err != nil {
			return err
		}
		for _, result := range results {
			gradients = append(gradients, g.output(result))
		}
		return nil
	})
	return gradients, err
}
