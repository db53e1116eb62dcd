package opforge

// #include "opforge/c_api.h"
import "C"

import (
	"strconv"
	"strings"
	"unsafe"
)

// Shape is what is known of a tensor's shape before a run. The zero Shape has an unknown rank.
type Shape struct {
	dims []int64 // nil if the rank is unknown.
}

// MakeShape returns the shape with these sizes. A size of -1 is unknown.
func MakeShape(dims ...int64) Shape { return Shape{append([]int64{}, dims...)} }

// ScalarShape returns the shape with no dimensions.
func ScalarShape() Shape { return MakeShape() }

// NumDimensions returns the rank, or -1 if that is unknown.
func (s Shape) NumDimensions() int {
	if s.dims == nil {
		return -1
	}
	return len(s.dims)
}

// Size returns the size of a dimension, or -1 if it is unknown or there is no such dimension.
func (s Shape) Size(dim int) int64 {
	if dim < 0 || dim >= len(s.dims) {
		return -1
	}
	return s.dims[dim]
}

// ToSlice returns the sizes. It fails if the rank is unknown.
func (s Shape) ToSlice() ([]int64, error) {
	if s.dims == nil {
		return nil, invalid("the shape's rank is unknown")
	}
	return append([]int64{}, s.dims...), nil
}

// String returns text such as "[?,3]".
func (s Shape) String() string {
	if s.dims == nil {
		return "<unknown>"
	}
	sizes := make([]string, len(s.dims))
	for i, size := range s.dims {
		if sizes[i] = strconv.FormatInt(size, 10); size == -1 {
			sizes[i] = "?"
		}
	}
	return "[" + strings.Join(sizes, ",") + "]"
}

func (a *arena) shape(s Shape) C.OF_Shape {
	shape := C.OF_Shape{rank: C.int64_t(s.NumDimensions())}
	if len(s.dims) > C.OF_INLINE_RANK {
		shape.long_dims = (*C.int64_t)(place(a, s.dims))
	}
	copy(dimsOf(&shape), s.dims)
	return shape
}

// dimsOf returns the shape's own memory, or nil if its rank is unknown.
func dimsOf(shape *C.OF_Shape) []int64 {
	dims := &shape.inline_dims[0]
	if shape.rank < 0 {
		return nil
	} else if shape.rank > C.OF_INLINE_RANK {
		dims = shape.long_dims
	}
	return unsafe.Slice((*int64)(dims), shape.rank)
}
