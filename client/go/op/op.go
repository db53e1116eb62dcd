package op

import "opforge"

// Const adds a constant: a *opforge.Tensor, or anything that [opforge.NewTensor] takes.
func Const(scope *Scope, value any) opforge.Output {
	tensor, isTensor := value.(*opforge.Tensor)
	if !isTensor {
		scope.try(func(*opforge.Graph) (err error) {
			if tensor, err = opforge.NewTensor(value); err != nil {
				return &opforge.Error{Code: opforge.CodeInvalidArgument, Message: "Const: " + err.Error()}
			}
			return nil
		})
	}
	attrs := map[string]any{"dtype": tensor.DataType(), "value": tensor}
	return scope.AddOperation(opforge.OpSpec{Type: "Const", Attrs: attrs}).Output(0)
}

// Gradients adds the gradient of the sum of all elements of y, as [opforge.Graph.AddGradients]
// does. It gives one output for each x, even after a failure.
func Gradients(scope *Scope, y, x []opforge.Output, dy ...opforge.Output) []opforge.Output {
	gradients := make([]opforge.Output, len(x))
	scope.try(func(graph *opforge.Graph) error {
		added, err := graph.AddGradients(scope.prefix, y, x, dy)
		copy(gradients, added)
		return err
	})
	return gradients
}
