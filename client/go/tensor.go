package opforge

import (
	"fmt"
	"math"
	"unsafe"
)

// Tensor is a dense, row-major array. It lies in Go's memory, so the collector knows its size,
// there is nothing to close, and a slice of its elements is valid for as long as it is held.
type Tensor struct {
	dtype DataType
	shape []int64
	count int
	data  unsafe.Pointer // The first element of a slice of layouts[dtype].goType.
}

// TensorOf makes a tensor that shares the memory of elements, with no copy and no reflection. With
// no shape, the tensor is a scalar.
func TensorOf[T Element](elements []T, shape ...int64) (*Tensor, error) {
	count, err := countOf(shape)
	if err != nil {
		return nil, err
	}
	if count != len(elements) {
		return nil, invalid("the shape %v takes %d elements, but there are %d",
			MakeShape(shape...), count, len(elements))
	}
	return &Tensor{dataTypeOf[T](), append([]int64{}, shape...), count, start(elements)}, nil
}

// Elements returns a tensor's own elements in row-major order, with no copy and no reflection. It
// fails if they are not of type T.
func Elements[T Element](t *Tensor) ([]T, error) {
	if t.DataType() == 0 {
		return nil, errNil("Tensor")
	}
	if !holds[T](t.dtype) {
		return nil, invalid("the tensor is %v: its elements are %v, not %T",
			t, layouts[t.dtype].goType, *new(T))
	}
	return unsafe.Slice((*T)(t.data), t.count), nil
}

// DataType returns the type of the elements.
func (t *Tensor) DataType() DataType {
	if t == nil {
		return 0
	}
	return t.dtype
}

// Shape returns a copy of the sizes.
func (t *Tensor) Shape() []int64 {
	if t == nil {
		return nil
	}
	return append([]int64{}, t.shape...)
}

// String returns the type and shape, as in "float[2,3]".
func (t *Tensor) String() string {
	if t.DataType() == 0 {
		return "<nil>"
	}
	return fmt.Sprintf("%v%v", t.dtype, MakeShape(t.shape...))
}

// allocate makes a tensor of zeros. The tensor keeps the slice shape without copying it.
func allocate(dtype DataType, shape []int64, count int) *Tensor {
	if dtype.isText() {
		return &Tensor{dtype, shape, count, start(make([]string, count))}
	}
	words := make([]uint64, (count*layouts[dtype].size+7)/8)
	return &Tensor{dtype, shape, count, start(words)}
}

func (t *Tensor) bytes() []byte {
	return unsafe.Slice((*byte)(t.data), t.count*layouts[t.dtype].size)
}

func (t *Tensor) strings() []string { return unsafe.Slice((*string)(t.data), t.count) }

func countOf(shape []int64) (int, error) {
	if len(shape) > maxRank {
		return 0, errTooDeep()
	}
	count := int64(1)
	for _, size := range shape {
		if size < 0 || (size > 0 && count > math.MaxInt64/16/size) {
			return 0, invalid("no tensor can have the shape %v", shape)
		}
		count *= size
	}
	return int(count), nil
}

func errTooDeep() error { return invalid("a tensor has at most %d dimensions", maxRank) }

// first returns the address of a slice's elements, or nil if it has none.
func first[T any](items []T) *T {
	if len(items) == 0 {
		return nil
	}
	return &items[0]
}

func start[T any](items []T) unsafe.Pointer { return unsafe.Pointer(first(items)) }
