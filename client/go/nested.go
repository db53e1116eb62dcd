package opforge

import (
	"fmt"
	"reflect"
	"unsafe"
)

// Go cannot recover from running out of memory, and a file of a few bytes can have the shape
// [1<<40, 0].
const maxEmptySlices = 1 << 24

// NewTensor copies a number, bool or string, or slices and arrays of them nested to any depth, as
// in [2][2]int64{{1, 2}, {3, 4}}. An int becomes an [Int64]. Ragged slices are an error.
func NewTensor(value any) (*Tensor, error) {
	if value == nil {
		return nil, invalid("a tensor cannot be made of nil")
	}
	root := reflect.ValueOf(value)
	shape, element, err := measure(root)
	if err != nil {
		return nil, err
	}
	dtype := dataTypeFor(element)
	if dtype == 0 {
		return nil, invalid("a tensor cannot be made of %T: its elements must be numbers, bools or "+
			"strings, all of one type", value)
	}
	count, err := countOf(shape)
	if err != nil {
		return nil, err
	}
	if where, size, want := findRagged(root, shape); where != "" {
		return nil, invalid("the slices are ragged: value%s has length %d, but the first at that "+
			"depth has %d", where, size, want)
	}
	t := allocate(dtype, shape, count)
	if count > 0 {
		flatten(root, len(shape), t.view(element))
	}
	return t, nil
}

// Value copies the elements into slices, nested as deep as the tensor's rank: it gives an int64 for
// a scalar, and a [][]int64 for a matrix. It gives nil for a tensor with no elements that would take
// more than 2^24 empty slices.
func (t *Tensor) Value() any {
	if t.DataType() == 0 {
		return nil
	}
	own := t.view(layouts[t.dtype].goType)
	if len(t.shape) == 0 {
		return own.Index(0).Interface()
	}
	level := reflect.AppendSlice(reflect.MakeSlice(own.Type(), 0, t.count), own)
	for dim := len(t.shape) - 1; dim > 0; dim-- {
		count, _ := countOf(t.shape[:dim])
		if t.count == 0 && count > maxEmptySlices {
			return nil
		}
		size := int(t.shape[dim])
		rows := reflect.MakeSlice(reflect.SliceOf(level.Type()), count, count)
		for i := 0; i < count; i++ {
			rows.Index(i).Set(level.Slice3(i*size, (i+1)*size, (i+1)*size))
		}
		level = rows
	}
	return level.Interface()
}

// view returns the tensor's own elements as a slice of a type with the same layout.
func (t *Tensor) view(element reflect.Type) reflect.Value {
	header := t.bytes()[:t.count:t.count]
	return reflect.NewAt(reflect.SliceOf(element), unsafe.Pointer(&header)).Elem()
}

// measure returns the shape of nested slices, taking each size from the first item at its depth.
func measure(v reflect.Value) (shape []int64, element reflect.Type, err error) {
	for v.Kind() == reflect.Slice || v.Kind() == reflect.Array {
		if shape = append(shape, int64(v.Len())); len(shape) > maxRank {
			return nil, nil, errTooDeep()
		}
		if v.Len() > 0 {
			v = v.Index(0)
		} else {
			v = reflect.Zero(v.Type().Elem())
		}
	}
	return shape, v.Type(), nil
}

// findRagged returns the indices of the first slice within v that has the wrong length, as in
// "[1][0]", or "" if there is none.
func findRagged(v reflect.Value, shape []int64) (where string, size int, want int64) {
	for i := 0; len(shape) > 1 && i < v.Len(); i++ {
		item := v.Index(i)
		if int64(item.Len()) != shape[1] {
			return fmt.Sprintf("[%d]", i), item.Len(), shape[1]
		}
		if where, size, want = findRagged(item, shape[1:]); where != "" {
			return fmt.Sprintf("[%d]%s", i, where), size, want
		}
	}
	return "", 0, 0
}

// flatten copies the elements of v to the start of the slice to, and returns the unused remainder.
func flatten(v reflect.Value, rank int, to reflect.Value) reflect.Value {
	switch {
	case rank == 0:
		to.Index(0).Set(v)
		return to.Slice(1, to.Len())
	case rank == 1:
		return to.Slice(reflect.Copy(to, v), to.Len())
	}
	for i := 0; i < v.Len(); i++ {
		to = flatten(v.Index(i), rank-1, to)
	}
	return to
}
