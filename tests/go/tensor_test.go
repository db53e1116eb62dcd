package tests

import (
	"path/filepath"
	"reflect"
	"runtime"
	"testing"

	"opforge"
	"opforge/op"
)

func crosses[T opforge.Element](t *testing.T, dtype opforge.DataType, a, b T) {
	var zero T
	for _, value := range []any{a, []T{}, [][]T{{}, {}}, [][]T{{a, b, zero}, {b, b, a}}, [][][][][][][]T{{{{{{{a}, {b}}}}}}}} {
		root := op.NewScope()
		x := op.Placeholder(root, dtype)
		sess := sessionOf(root)
		expect(t, fetch(sess, op.Identity(root, x), feeds{x: tensor(value)}), value)
		expect(t, fetch(sess, op.Const(root, value), nil), value)
	}
	typed := must(opforge.TensorOf([]T{a, b}, 2, 1))
	expect(t, typed.DataType(), dtype)
	expect(t, typed.Value(), [][]T{{a}, {b}})
	expect(t, must(opforge.Elements[T](tensor([2][1]T{{a}, {b}}))), []T{a, b})
}

func TestEveryTypeCrossesInEveryRank(t *testing.T) {
	crosses[float32](t, opforge.Float, 1.5, -2)
	crosses[float64](t, opforge.Double, 1e300, -2)
	crosses[opforge.HalfBits](t, opforge.Half, 0x3c00, 0xc000)
	crosses[opforge.Bfloat16Bits](t, opforge.Bfloat16, 0x3f80, 0xc000)
	crosses[int8](t, opforge.Int8, -128, 127)
	crosses[int16](t, opforge.Int16, -1<<15, 1)
	crosses[int32](t, opforge.Int32, -1<<31, 1)
	crosses[int64](t, opforge.Int64, -1<<63, 1)
	crosses[uint8](t, opforge.Uint8, 255, 1)
	crosses[uint16](t, opforge.Uint16, 1<<16-1, 1)
	crosses[uint32](t, opforge.Uint32, 1<<32-1, 1)
	crosses[uint64](t, opforge.Uint64, 1<<64-1, 1)
	crosses[complex64](t, opforge.Complex64, 1+2i, -3i)
	crosses[complex128](t, opforge.Complex128, 1+2i, -3i)
	crosses(t, opforge.Bool, true, false)
	crosses(t, opforge.String, "a\x00\xff", "é")
}

func TestIntsAndNamedTypesAreTaken(t *testing.T) {
	type celsius float32
	expect(t, tensor([]int{1, -2}).Value(), []int64{1, -2})
	expect(t, tensor([][2]celsius{{1, 2}}).Value(), [][]float32{{1, 2}})
	expect(t, tensor([][3]float32{}).Shape(), []int64{0, 3})
}

func TestWhatIsNoTensorIsAnError(t *testing.T) {
	type endless []endless
	for message, value := range map[string]any{
		"value[1] has length 1, but the first at that depth has 2":    [][]int32{{1, 2}, {3}},
		"value[1][0] has length 0, but the first at that depth has 1": [2][][]string{{{"a"}}, {nil}},
		"value[1] has length 1, but the first at that depth has 0":    [][]int32{nil, {3}},
		"made of nil":             nil,
		"made of []interface {}":  []any{1},
		"made of *int32":          new(int32),
		"made of map[string]bool": map[string]bool{},
		"at most 254 dimensions":  endless{},
	} {
		expectInvalid(t, second(opforge.NewTensor(value)), message)
	}
	expectInvalid(t, second(opforge.TensorOf([]int32{1, 2}, 3)), "[3] takes 3 elements, but there are 2")
	expectInvalid(t, second(opforge.TensorOf([]int32{1}, -1, -1)), "no tensor can have")
	expectInvalid(t, second(opforge.TensorOf([]int32{}, 1<<32, 1<<32)), "no tensor can have")
	expect(t, must(opforge.TensorOf([]int32{}, 1<<40, 0)).Value(), nil)
	expectInvalid(t, second(opforge.Elements[uint16](tensor([]opforge.HalfBits{1}))), "half[1]: its elements are opforge.HalfBits, not uint16")
}

func TestTypedAccessSharesAndTheRestCopies(t *testing.T) {
	elements := []float32{1, 2}
	shared, copied := must(opforge.TensorOf(elements, 2)), tensor(elements)
	value := shared.Value()
	must(opforge.Elements[float32](shared))[0] = 9
	expect(t, elements, []float32{9, 2})
	expect(t, value, []float32{1, 2})
	expect(t, copied.Value(), []float32{1, 2})
}

func TestElementsOutliveTheirTensorAndSession(t *testing.T) {
	root := op.NewScope()
	sess := sessionOf(root)
	result := must(sess.Run(nil, []opforge.Output{op.Const(root, []string{"kept"})}, nil))[0]
	elements := must(opforge.Elements[string](result))
	expect(t, sess.Close(), nil)
	runtime.GC()
	expect(t, elements, []string{"kept"})
}

func TestNpyFilesComeBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "é 1.npy")
	expect(t, tensor([][]int16{{1, 2}}).Save(path), nil)
	expect(t, must(opforge.LoadTensor(path)).Value(), [][]int16{{1, 2}})
	expectError(t, second(opforge.LoadTensor(path+"x")), opforge.CodeNotFound, "é 1.npyx")
}

func TestNoMethodPanicsOnZeroValues(t *testing.T) {
	receivers := []any{opforge.Output{}, opforge.Shape{}, opforge.DataType(-1)}
	for _, zero := range []any{
		&opforge.Tensor{}, &opforge.Graph{}, &opforge.Session{}, &opforge.Library{}, &opforge.Operation{}, &op.Scope{},
	} {
		receivers = append(receivers, zero, reflect.Zero(reflect.TypeOf(zero)).Interface())
	}
	errorType := reflect.TypeOf((*error)(nil)).Elem()
	for _, receiver := range receivers {
		value := reflect.ValueOf(receiver)
		for i := 0; i < value.NumMethod(); i++ {
			method := value.Method(i)
			arguments := make([]reflect.Value, method.Type().NumIn())
			for k := range arguments {
				arguments[k] = reflect.Zero(method.Type().In(k))
			}
			call := method.Call
			if method.Type().IsVariadic() {
				call = method.CallSlice
			}
			for _, result := range call(arguments) {
				if result.Type() == errorType && result.IsNil() {
					t.Errorf("%T.%s gave no error", receiver, value.Type().Method(i).Name)
				}
			}
		}
	}
	expectInvalid(t, second(opforge.NewSession(nil, nil)), "the Graph is nil")
	expectInvalid(t, second(opforge.Elements[int32](nil)), "the Tensor is nil")
	expect(t, op.Neg(nil, op.Const(nil, 1)), opforge.Output{})
}
