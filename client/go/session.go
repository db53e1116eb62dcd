package opforge

// #include "opforge/c_api.h"
import "C"

import "context"

// Session runs a graph, nodes that are added later included, and holds its variables.
type Session struct {
	handle *handle[*C.OF_Session]
	graph  *Graph
}

// SessionOptions are for [NewSession]. The zero value gives the defaults.
type SessionOptions struct {
	Target     string // "" for this process.
	NumThreads int32  // 0 for OPFORGE_NUM_THREADS, or else as many as the process has CPUs.
	Executor   string // "parallel", the default, or "inline".

	// SoftPlacement lets a node run elsewhere when its requested device is missing or has no kernel
	// for it, as when a model that was trained on a GPU is served without a GPU.
	SoftPlacement bool
}

// NewSession makes a session, which keeps the plugin code that is loaded now. options may be nil.
func NewSession(graph *Graph, options *SessionOptions) (*Session, error) {
	if options == nil {
		options = &SessionOptions{}
	}
	var a arena
	defer a.free()
	converted := C.OF_SessionOptions{
		struct_size: C.sizeof_OF_SessionOptions,
		num_threads: C.int32_t(options.NumThreads),
		target:      a.text(options.Target),
		executor:    a.text(options.Executor),
	}
	if options.SoftPlacement {
		converted.soft_placement = 1
	}
	var c *C.OF_Session
	err := graph.use(func(graph *C.OF_Graph) error { return check(C.OF_NewSession(graph, &converted, &c)) })
	if err != nil {
		return nil, err
	}
	return &Session{newHandle(c, func(c *C.OF_Session) { C.OF_DeleteSession(c) }), graph}, nil
}

// Run runs the nodes that fetches and targets need, given values for feeds, and gives a tensor for
// each fetch. After a failure the session still works.
func (s *Session) Run(feeds map[Output]*Tensor, fetches []Output, targets []*Operation) ([]*Tensor, error) {
	return s.RunContext(context.Background(), feeds, fetches, targets)
}

// RunContext is like [Session.Run], but stops between two nodes once ctx is done. The error then
// wraps ctx.Err(). Changes that the run has already made to variables remain.
func (s *Session) RunContext(ctx context.Context, feeds map[Output]*Tensor, fetches []Output, targets []*Operation) (results []*Tensor, err error) {
	if ctx == nil {
		return nil, invalid("the Context is nil: pass context.Background()")
	}
	err = s.owner().use("Session", func(c *C.OF_Session) error {
		r := runs.Get().(*run)
		defer r.recycle()
		if err := r.prepare(s.graph, feeds, fetches, targets); err != nil {
			return err
		}
		results, err = r.execute(ctx, c)
		return err
	})
	return results, err
}

// SaveVariables writes every variable of the graph, by its node's name, as safetensors.
func (s *Session) SaveVariables(path string) error {
	return s.owner().call("Session", path, func(c *C.OF_Session, path C.OF_String) *C.OF_Status {
		return C.OF_SaveVariables(c, path)
	})
}

// RestoreVariables restores every variable of the graph from the file. On failure no variable
// changes.
func (s *Session) RestoreVariables(path string) error {
	return s.owner().call("Session", path, func(c *C.OF_Session, path C.OF_String) *C.OF_Status {
		return C.OF_RestoreVariables(c, path)
	})
}

// Close waits for the runs in progress, and frees the session's variables and kernels.
func (s *Session) Close() error { return s.owner().close("Session") }

func (s *Session) owner() *handle[*C.OF_Session] {
	if s == nil {
		return nil
	}
	return s.handle
}
