package opforge

// #include "opforge/c_api.h"
import "C"

import (
	"fmt"
	"reflect"
)

// DataType is the type of a tensor's elements.
type DataType int32

// The element types.
const (
	Float      DataType = C.OF_FLOAT
	Double     DataType = C.OF_DOUBLE
	Half       DataType = C.OF_HALF
	Bfloat16   DataType = C.OF_BFLOAT16
	Int8       DataType = C.OF_INT8
	Int16      DataType = C.OF_INT16
	Int32      DataType = C.OF_INT32
	Int64      DataType = C.OF_INT64
	Uint8      DataType = C.OF_UINT8
	Uint16     DataType = C.OF_UINT16
	Uint32     DataType = C.OF_UINT32
	Uint64     DataType = C.OF_UINT64
	Complex64  DataType = C.OF_COMPLEX64
	Complex128 DataType = C.OF_COMPLEX128
	Bool       DataType = C.OF_BOOL
	String     DataType = C.OF_STRING
	Resource   DataType = C.OF_RESOURCE // An element is a string: the name of a session's resource.

	Float8E4M3FN DataType = C.OF_FLOAT8_E4M3FN
	Float8E5M2   DataType = C.OF_FLOAT8_E5M2
)

// String returns the name that an op's spec uses, as in "float".
func (d DataType) String() string {
	if name := C.OF_DataTypeName(C.int32_t(d)); name != nil {
		return C.GoString(name)
	}
	return fmt.Sprintf("DataType(%d)", int32(d))
}

// HalfBits is an element of a [Half] tensor: an IEEE 754 binary16 number.
type HalfBits uint16

// Bfloat16Bits is an element of a [Bfloat16] tensor: the upper half of a float32.
type Bfloat16Bits uint16

// Float8E4M3FNBits is an element of a [Float8E4M3FN] tensor.
type Float8E4M3FNBits uint8

// Float8E5M2Bits is an element of a [Float8E5M2] tensor.
type Float8E5M2Bits uint8

// Element is the Go type of an element of some [DataType].
type Element interface {
	float32 | float64 | HalfBits | Bfloat16Bits | int8 | int16 | int32 | int64 |
		uint8 | uint16 | uint32 | uint64 | complex64 | complex128 | bool | string |
		Float8E4M3FNBits | Float8E5M2Bits
}

// A layout says how Go holds the elements of one DataType.
type layout struct {
	slice  any // A nil slice of the element type.
	goType reflect.Type
	size   int
}

func layoutOf[T Element]() layout {
	goType := reflect.TypeOf([]T(nil)).Elem()
	return layout{[]T(nil), goType, int(goType.Size())}
}

var layouts = [...]layout{
	Float:      layoutOf[float32](),
	Double:     layoutOf[float64](),
	Half:       layoutOf[HalfBits](),
	Bfloat16:   layoutOf[Bfloat16Bits](),
	Int8:       layoutOf[int8](),
	Int16:      layoutOf[int16](),
	Int32:      layoutOf[int32](),
	Int64:      layoutOf[int64](),
	Uint8:      layoutOf[uint8](),
	Uint16:     layoutOf[uint16](),
	Uint32:     layoutOf[uint32](),
	Uint64:     layoutOf[uint64](),
	Complex64:  layoutOf[complex64](),
	Complex128: layoutOf[complex128](),
	Bool:       layoutOf[bool](),
	String:     layoutOf[string](),
	Resource:   layoutOf[string](),

	Float8E4M3FN: layoutOf[Float8E4M3FNBits](),
	Float8E5M2:   layoutOf[Float8E5M2Bits](),
}

func (d DataType) isText() bool { return d == String || d == Resource }

func holds[T Element](d DataType) bool {
	_, ok := layouts[d].slice.([]T)
	return ok
}

func dataTypeOf[T Element]() DataType {
	d := Float
	for !holds[T](d) {
		d++
	}
	return d
}

// dataTypeFor returns the DataType for a Go type, or 0. A named type counts as its underlying type,
// and int and uint count as int64 and uint64.
func dataTypeFor(goType reflect.Type) DataType {
	kind := goType.Kind()
	switch {
	case goType == layouts[Half].goType:
		return Half
	case goType == layouts[Bfloat16].goType:
		return Bfloat16
	case goType == layouts[Float8E4M3FN].goType:
		return Float8E4M3FN
	case goType == layouts[Float8E5M2].goType:
		return Float8E5M2
	case kind == reflect.Uint16:
		return Uint16
	case kind == reflect.Int:
		return Int64
	case kind == reflect.Uint:
		return Uint64
	}
	for d, layout := range layouts {
		if layout.goType != nil && layout.goType.Kind() == kind {
			return DataType(d)
		}
	}
	return 0
}
