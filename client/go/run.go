package opforge

/*
#include "opforge/c_api.h"

extern int32_t opforgeContextIsDone(uintptr_t context);

static int32_t should_stop(void* context) { return opforgeContextIsDone((uintptr_t)context); }

// The arrays are in Go's memory, which cgo lets cross only as direct arguments, so the structs are
// built here. `outputs` and `tensors` each hold the feeds and then the fetches.
static OF_Status* run_session(OF_Session* session, const OF_Output* outputs, OF_Tensor* tensors,
                              int32_t num_feeds, int32_t num_fetches,
                              const OF_Operation* const* targets, int32_t num_targets,
                              uintptr_t context) {
  const OF_RunSpec spec = {sizeof spec, num_feeds, num_fetches, num_targets,
                           outputs, outputs + num_feeds, targets};
  const OF_RunOptions options = {sizeof options, context ? should_stop : 0, (void*)context};
  return OF_SessionRun(session, &spec, tensors, tensors + num_feeds, &options);
}
*/
import "C"

import (
	"context"
	"runtime/cgo"
	"sync"
	"unsafe"
)

// A run holds the C arguments of one call. They are reused, so that a repeated run allocates only
// its results.
type run struct {
	numFeeds int
	outputs  []C.OF_Output // The feeds, then the fetches.
	tensors  []C.OF_Tensor // One for each output.
	targets  []*C.OF_Operation
}

var runs = sync.Pool{New: func() any { return new(run) }}

func (r *run) recycle() {
	releaseTensors(r.tensors)
	*r = run{0, r.outputs[:0], r.tensors[:0], r.targets[:0]}
	runs.Put(r)
}

func (r *run) prepare(g *Graph, feeds map[Output]*Tensor, fetches []Output, targets []*Operation) (err error) {
	r.numFeeds = len(feeds)
	r.tensors = append(r.tensors, make([]C.OF_Tensor, len(feeds)+len(fetches))...)
	for output, tensor := range feeds {
		if r.outputs, err = g.appendOutputs(r.outputs, output); err != nil {
			return within(err, "feeds")
		}
		if err = tensor.copyToC(&r.tensors[len(r.outputs)-1]); err != nil {
			return within(err, "the value fed to '%v'", output)
		}
		r.sortLastFeed()
	}
	if r.outputs, err = g.appendOutputs(r.outputs, fetches...); err != nil {
		return within(err, "fetches")
	}
	if r.targets, err = g.appendOperations(r.targets, targets); err != nil {
		return within(err, "targets")
	}
	return nil
}

// sortLastFeed keeps the feeds sorted, because a map yields its keys in a new order each time and a
// session compiles a plan for each order.
func (r *run) sortLastFeed() {
	for i := len(r.outputs) - 1; i > 0 && precedes(r.outputs[i], r.outputs[i-1]); i-- {
		r.outputs[i], r.outputs[i-1] = r.outputs[i-1], r.outputs[i]
		r.tensors[i], r.tensors[i-1] = r.tensors[i-1], r.tensors[i]
	}
}

func precedes(a, b C.OF_Output) bool {
	if a.operation == b.operation {
		return a.index < b.index
	}
	return uintptr(unsafe.Pointer(a.operation)) < uintptr(unsafe.Pointer(b.operation))
}

func (r *run) execute(ctx context.Context, session *C.OF_Session) (results []*Tensor, err error) {
	var watched cgo.Handle
	if ctx.Done() != nil {
		if ctx.Err() != nil {
			return nil, errStopped(ctx)
		}
		watched = cgo.NewHandle(ctx)
		defer watched.Delete()
	}
	fetched := r.tensors[r.numFeeds:]
	err = check(C.run_session(session, first(r.outputs), first(r.tensors), C.int32_t(r.numFeeds),
		C.int32_t(len(fetched)), first(r.targets), C.int32_t(len(r.targets)), C.uintptr_t(watched)))
	if err != nil {
		if err.(*Error).Code == CodeCancelled && ctx.Err() != nil {
			return nil, errStopped(ctx)
		}
		return nil, err
	}
	results = make([]*Tensor, len(fetched))
	for i := range fetched {
		if results[i], err = copyFromC(&fetched[i]); err != nil {
			return nil, err
		}
	}
	return results, nil
}
