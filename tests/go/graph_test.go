package tests

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"opforge"
	"opforge/op"

	"tests/awkward"
)

func TestNodesAndScopesGetDistinctNames(t *testing.T) {
	root := op.NewScope()
	input := root.SubScope("input")
	for _, scope := range []*op.Scope{input, input, root.SubScope("input"), input.SubScope("a").WithOpName("x")} {
		op.Placeholder(scope, opforge.Float)
	}
	var names []string
	for _, node := range must(root.Finalize()).Operations() {
		names = append(names, node.Name())
	}
	expect(t, names, []string{"input/Placeholder", "input/Placeholder_1", "input_1/Placeholder", "input/a/x"})
}

func TestANodeIsDescribedAndFoundAgain(t *testing.T) {
	root := op.NewScope()
	x := op.Placeholder(root.WithOpName("x").WithDevice("/cpu:0"), opforge.Int8, op.PlaceholderShape(opforge.MakeShape(-1, 3)))
	expect(t, []string{x.String(), x.Op.Type(), x.Op.Device(), x.DataType().String(), x.Shape().String()},
		[]string{"x:0", "Placeholder", "/device:CPU:0", "int8", "[?,3]"})
	expect(t, op.Placeholder(root, opforge.Float).Shape().NumDimensions(), -1)
	expect(t, op.Const(root, 1).Shape(), opforge.ScalarShape())
	graph := must(root.Finalize())
	expect(t, must(graph.Output("x:0")) == x && graph.Operation("x") == x.Op && graph.Operation("y") == nil, true)
	expectError(t, second(graph.Output("Cnost")), opforge.CodeNotFound, "Did you mean 'Const'?")
}

func TestAScopeKeepsItsFirstError(t *testing.T) {
	foreign := op.Const(op.NewScope(), 1)
	for message, build := range map[string]func(*op.Scope){
		"Const: the slices are ragged":    func(s *op.Scope) { op.Const(s, [][]int{{1}, {}}) },
		"attr 'value': the Tensor is nil": func(s *op.Scope) { op.Const(s, (*opforge.Tensor)(nil)) },
		"belongs to another graph":        func(s *op.Scope) { op.Neg(s, foreign) },
		"input 0: an Operation is nil":    func(s *op.Scope) { op.Neg(s, opforge.Output{}) },
		"there is no output":              func(s *op.Scope) { op.Neg(s, op.Const(s, 1).Op.Output(1)) },
		"control dependencies":            func(s *op.Scope) { op.NoOp(s.WithControlDependencies(nil)) },
		"99 is not an element type":       func(s *op.Scope) { op.Placeholder(s, 99) },
		"int64":                           func(s *op.Scope) { op.AddV2(s, op.Const(s, 1), op.Const(s, 1.5)) },
		"but is struct {}": func(s *op.Scope) {
			s.AddOperation(opforge.OpSpec{Type: "NoOp", Attrs: map[string]any{"a": struct{}{}}})
		},
	} {
		root := op.NewScope()
		build(root.SubScope("inner"))
		expect(t, op.Placeholder(root, opforge.Float), opforge.Output{})
		expectInvalid(t, second(root.Finalize()), message)
	}
}

func TestAGraphComesBackFromItsBytes(t *testing.T) {
	root := op.NewScope()
	op.Neg(root, op.Const(root, 2))
	var file bytes.Buffer
	must(must(root.Finalize()).WriteTo(&file))
	graph := must(opforge.ParseGraph(file.Bytes()))
	expect(t, fetch(must(opforge.NewSession(graph, nil)), must(graph.Output("Neg")), nil), int64(-2))
	for _, content := range [][]byte{nil, file.Bytes()[:file.Len()/2]} {
		if second(opforge.ParseGraph(content)) == nil {
			t.Errorf("%d bytes were a graph", len(content))
		}
	}
}

func TestAModelFromPythonIsServedWithItsPlugin(t *testing.T) {
	expectError(t, second(opforge.LoadGraph("fixtures/model.pb")), opforge.CodeNotFound, "load the plugin 'scale.so' first")
	expectError(t, second(opforge.LoadLibrary("none.so")), opforge.CodeNotFound, "none.so")
	library := must(opforge.LoadLibrary("scale.so"))
	expect(t, library.Ops(), []string{"FileScale"})
	graph := must(opforge.LoadGraph("fixtures/model.pb"))
	x, y := must(graph.Output("x")), must(graph.Output("y"))
	sess := must(opforge.NewSession(graph, nil))
	expect(t, sess.RestoreVariables("fixtures/model.safetensors"), nil)
	expect(t, library.Unload(), nil)
	expect(t, fetch(sess, y, feeds{x: tensor([][]float32{{1, 2}})}), [][]float32{{19, 16, 0}})

	prefixed := must(opforge.LoadLibraryWithOptions("scale.so", opforge.LoadOptions{Prefix: "v2"}))
	expect(t, prefixed.Ops(), []string{"v2>FileScale"})
}

func TestASavedModelIsServedThroughItsSignature(t *testing.T) {
	graph := must(opforge.LoadGraph("saved_model"))
	signature := graph.Signature()
	expect(t, []int{len(signature.Inputs), len(signature.Outputs)}, []int{2, 4})
	values := feeds{signature.Inputs["x"]: tensor([][]float32{{1, 2}}), signature.Inputs["ids"]: tensor([]int32{2})}
	sess := must(opforge.NewSession(graph, nil))
	expect(t, fetch(sess, signature.Outputs["y"], values), [][]float32{{25.5, 10.25}})
	expect(t, fetch(sess, signature.Outputs["words"], values), []string{"two"})

	counter := must(opforge.LoadSavedModel("saved_model", "count"))
	n, after := counter.Signature().Inputs["n"], counter.Signature().Outputs["after"]
	expect(t, fetch(must(opforge.NewSession(counter, nil)), after, feeds{n: tensor(int32(3))}), int32(13))
	expectError(t, second(opforge.LoadSavedModel("saved_model", "unsupported")), opforge.CodeUnimplemented, "no control flow")
	expect(t, len(opforge.NewGraph().Signature().Inputs), 0)
}

func TestWrappersTakeReservedNamesAndKeepOddDefaults(t *testing.T) {
	must(opforge.LoadLibrary("awkward.so"))
	root := op.NewScope()
	one, two := op.Const(root, int32(1)), op.Const(root, int32(2))
	sess := sessionOf(root)
	expect(t, fetch(sess, awkward.Reserved(root, one, two, "a"), nil), "1,2,a,7,*/ \"`\n\x00\xff ??/ \\")
	given := awkward.Reserved(root, one, two, "", awkward.ReservedErrno(-1), awkward.ReservedName("\x00é"))
	expect(t, fetch(sess, given, nil), "1,2,,-1,\x00é")

	parts, total := awkward.DemoSplitRows(root, op.Const(root, [][]float32{{1}}), 3)
	expect(t, []int{len(parts), total.Index}, []int{3, 3})
	expect(t, len(awkward.Conv1D(root, parts[:2])), 2)
	expect(t, awkward.Conv1d(root, opforge.OutputList{one, parts[0]}).Type(), "Conv1d")
}

func TestEveryKindOfAttrArrivesAsFromPython(t *testing.T) {
	must(opforge.LoadLibrary("awkward.so"))
	root := op.NewScope()
	awkward.Kinds(root, tensor([]int32{1, 2}),
		awkward.KindsF(0.25),
		awkward.KindsB(false),
		awkward.KindsDtype(opforge.Uint8),
		awkward.KindsShape(opforge.MakeShape(1, 2, -1, 4, 5, 6)),
		awkward.KindsInts(nil),
		awkward.KindsFloats([]float32{1.5, -2}),
		awkward.KindsBools([]bool{true, false}),
		awkward.KindsStrings([]string{"", "é\x00"}),
		awkward.KindsTypes([]opforge.DataType{opforge.Bool, opforge.String}),
		awkward.KindsShapes([]opforge.Shape{{}, opforge.ScalarShape(), opforge.MakeShape(0)}),
		awkward.KindsTensors([]*opforge.Tensor{tensor("a"), tensor([]float64{3})}))
	path := filepath.Join(t.TempDir(), "kinds.pbtxt")
	expect(t, must(root.Finalize()).Save(path), nil)
	expect(t, string(must(os.ReadFile(path))), string(must(os.ReadFile("testdata/kinds.pbtxt"))))
}
