// Package op builds graphs. It has a function for each standard op, and `opforge gen --lang go`
// writes such functions for a plugin's ops.
//
// The functions return no error. Their [Scope] records the first error and adds no node after it,
// so build the whole graph and check once, with [Scope.Finalize]. After a failure the functions
// return zero values, so a list of outputs is then empty.
package op

import (
	"sync"

	"opforge"
)

// Scope says where and how nodes are added to a graph. A method that returns a Scope returns a
// changed copy, which shares the graph and the error. A Scope is safe to use from many goroutines.
type Scope struct {
	shared   *shared
	prefix   string
	name     string
	device   string
	controls []*opforge.Operation
}

type shared struct {
	graph *opforge.Graph
	mutex sync.Mutex
	err   error
}

// NewScope returns the root scope of a new graph.
func NewScope() *Scope { return NewScopeWithGraph(opforge.NewGraph()) }

// NewScopeWithGraph returns a root scope that adds to a graph which exists.
func NewScopeWithGraph(graph *opforge.Graph) *Scope { return &Scope{shared: &shared{graph: graph}} }

// Finalize returns the graph, or the first error. More nodes may still be added.
func (s *Scope) Finalize() (*opforge.Graph, error) {
	if err := s.Err(); err != nil {
		return nil, err
	}
	return s.shared.graph, nil
}

// Err returns the first error of any scope from the same root.
func (s *Scope) Err() error {
	if s == nil || s.shared == nil {
		return &opforge.Error{Code: opforge.CodeInvalidArgument, Message: "the Scope is not from NewScope"}
	}
	s.shared.mutex.Lock()
	defer s.shared.mutex.Unlock()
	return s.shared.err
}

// SubScope returns a scope whose nodes are named "name/...". A second "input" becomes "input_1".
func (s *Scope) SubScope(name string) *Scope {
	sub := s.WithOpName("")
	s.try(func(graph *opforge.Graph) (err error) {
		sub.prefix, err = graph.ReserveScope(s.prefix, name)
		return err
	})
	return sub
}

// WithOpName gives nodes this name instead of their op's name. A second "x" becomes "x_1".
func (s *Scope) WithOpName(name string) *Scope {
	changed := s.clone()
	changed.name = name
	return changed
}

// WithDevice asks for a device, by any part of a name such as "/job:localhost/task:0/device:CPU:0".
func (s *Scope) WithDevice(device string) *Scope {
	changed := s.clone()
	changed.device = device
	return changed
}

// WithControlDependencies makes new nodes wait for ops, as well as for the scope's own control
// dependencies.
func (s *Scope) WithControlDependencies(ops ...*opforge.Operation) *Scope {
	changed := s.clone()
	changed.controls = append(append([]*opforge.Operation{}, changed.controls...), ops...)
	return changed
}

// AddOperation adds a node within the scope, whose name and device apply where spec has none. It
// gives nil after a failure.
func (s *Scope) AddOperation(spec opforge.OpSpec) (node *opforge.Operation) {
	s.try(func(graph *opforge.Graph) (err error) {
		spec.Scope = s.prefix
		if spec.Name == "" {
			spec.Name = s.name
		}
		if spec.Device == "" {
			spec.Device = s.device
		}
		spec.ControlDependencies = s.WithControlDependencies(spec.ControlDependencies...).controls
		node, err = graph.AddOperation(spec)
		return err
	})
	return node
}

func (s *Scope) clone() *Scope {
	if s == nil {
		return &Scope{}
	}
	changed := *s
	return &changed
}

// try calls f unless there has been a failure, and records the first error.
func (s *Scope) try(f func(*opforge.Graph) error) {
	if s.Err() != nil {
		return
	}
	err := f(s.shared.graph)
	s.shared.mutex.Lock()
	defer s.shared.mutex.Unlock()
	if s.shared.err == nil {
		s.shared.err = err
	}
}
