package tests

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"opforge"
	"opforge/op"
)

func TestABadRunIsAnErrorAndTheNextWorks(t *testing.T) {
	root := op.NewScope()
	x := op.Placeholder(root.WithOpName("x"), opforge.Int32, op.PlaceholderShape(opforge.MakeShape(2)))
	y := op.Neg(root, x)
	sess, good := sessionOf(root), tensor([]int32{1, 2})
	for message, values := range map[string]feeds{
		"needs a value for placeholder 'x'":            nil,
		"fed to 'x:0': the Tensor is nil":              {x: nil},
		"must have type int32, but has type float":     {x: tensor([]float32{1, 2})},
		"must have shape [2], but has shape []":        {x: tensor(int32(1))},
		"feeds: an Operation is nil":                   {x: good, {}: good},
		"feeds: there is no output x:-1":               {x.Op.Output(-1): good},
		"feeds: node 'Const' belongs to another graph": {op.Const(op.NewScope(), 1): good},
	} {
		expectInvalid(t, second(sess.Run(values, []opforge.Output{y}, nil)), message)
	}
	expectInvalid(t, second(sess.Run(nil, []opforge.Output{{}}, nil)), "fetches: an Operation is nil")
	expectInvalid(t, second(sess.Run(nil, nil, []*opforge.Operation{nil})), "targets: an Operation is nil")
	expect(t, fetch(sess, y, feeds{x: good}), []int32{-1, -2})
}

func TestSoftPlacementOverlooksAMissingDevice(t *testing.T) {
	root := op.NewScope()
	y := op.Neg(root.WithDevice("GPU:99"), op.Const(root, 2.0))
	expectInvalid(t, second(sessionOf(root).Run(nil, []opforge.Output{y}, nil)), "With soft placement")
	soft := must(opforge.NewSession(must(root.Finalize()), &opforge.SessionOptions{SoftPlacement: true}))
	expect(t, fetch(soft, y, nil), -2.0)
}

func TestUseAfterCloseAndASecondCloseAreErrors(t *testing.T) {
	root := op.NewScope()
	c := op.Const(root, 7)
	graph, sess := must(root.Finalize()), sessionOf(root)
	expect(t, graph.Close(), nil)
	op.NoOp(root)
	for _, err := range []error{graph.Close(), graph.Save("unused"), root.Err(), second(opforge.NewSession(graph, nil))} {
		expectError(t, err, opforge.CodeFailedPrecondition, "the Graph is closed")
	}
	expect(t, fetch(sess, c, nil), int64(7))

	expect(t, sess.Close(), nil)
	for _, err := range []error{sess.Close(), sess.SaveVariables("unused"), second(sess.Run(nil, []opforge.Output{c}, nil))} {
		expectError(t, err, opforge.CodeFailedPrecondition, "the Session is closed")
	}
	expect(t, c.String()+c.Shape().String(), "Const:0[]")
}

func TestALineIsFittedAndItsVariableSaved(t *testing.T) {
	root := op.NewScope()
	w := op.VariableV2(root.WithOpName("w"), opforge.ScalarShape(), opforge.Double)
	initialise := op.Assign(root, w, op.Const(root, 0.0))
	x, y := op.Const(root, []float64{1, 2}), op.Const(root, []float64{3, 6})
	loss := op.Square(root, op.Sub(root, op.Mul(root, x, w), y))
	gradients := op.Gradients(root, []opforge.Output{loss}, []opforge.Output{w})
	step := op.ApplyGradientDescent(root, w, op.Const(root, 0.05), gradients[0])
	sess := sessionOf(root)
	expectError(t, second(sess.Run(nil, []opforge.Output{w}, nil)), opforge.CodeFailedPrecondition, "'w' is not initialised")

	must(sess.Run(nil, nil, []*opforge.Operation{initialise.Op}))
	expect(t, fetch(sess, gradients[0], nil), -30.0)
	weighted := op.Gradients(root, []opforge.Output{loss}, []opforge.Output{w}, op.Const(root, []float64{1, 0}))
	expect(t, fetch(sess, weighted[0], nil), -6.0)
	for i := 0; i < 50; i++ {
		must(sess.Run(nil, nil, []*opforge.Operation{step.Op}))
	}
	path, restored := filepath.Join(t.TempDir(), "w.safetensors"), sessionOf(root)
	expect(t, sess.SaveVariables(path), nil)
	expect(t, restored.RestoreVariables(path), nil)
	expect(t, math.Abs(fetch(restored, w, nil).(float64)-3) < 1e-9, true)
}

func TestAContextStopsARun(t *testing.T) {
	must(opforge.LoadLibrary("assorted.so"))
	root := op.NewScope()
	quick := op.Const(root, 1)
	last := quick.Op
	for i := 0; i < 3000; i++ { // A minute of naps.
		last = root.WithControlDependencies(last).AddOperation(opforge.OpSpec{Type: "FileNap"})
	}
	sess := sessionOf(root)

	ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
	defer cancel()
	err := second(sess.RunContext(ctx, nil, nil, []*opforge.Operation{last}))
	expectError(t, err, opforge.CodeDeadlineExceeded, "the run was stopped")
	expect(t, errors.Is(err, context.DeadlineExceeded), true)

	ctx, cancel = context.WithCancel(context.Background())
	expect(t, must(sess.RunContext(ctx, nil, []opforge.Output{quick}, nil))[0].Value(), int64(1))
	cancel()
	expect(t, errors.Is(second(sess.RunContext(ctx, nil, []opforge.Output{quick}, nil)), context.Canceled), true)
}

func TestSixteenGoroutinesShareASessionUntilItIsClosed(t *testing.T) {
	root := op.NewScope()
	a, b, c := op.Placeholder(root, opforge.Int64), op.Placeholder(root, opforge.Int64), op.Placeholder(root, opforge.String)
	difference := op.Sub(root, a, b)
	sess, shared := sessionOf(root), tensor("shared")

	var warm, done sync.WaitGroup
	for id := int64(0); id < 16; id++ {
		warm.Add(1)
		done.Add(1)
		go func(id int64) {
			defer done.Done()
			var once sync.Once
			defer once.Do(warm.Done)
			own := op.Add(root, difference, op.Const(root, id))
			for i := int64(0); ; i++ {
				results, err := sess.Run(feeds{a: tensor(i), b: tensor(2 * id), c: shared}, []opforge.Output{own, c}, nil)
				if err != nil {
					expectError(t, err, opforge.CodeFailedPrecondition, "the Session is closed")
					return
				}
				expect(t, []any{results[0].Value(), results[1].Value()}, []any{i - id, "shared"})
				if i == 300 {
					once.Do(warm.Done)
				}
				runtime.Gosched()
			}
		}(id)
	}
	runtime.GC()
	warm.Wait()
	expect(t, sess.Close(), nil)
	done.Wait()
}
