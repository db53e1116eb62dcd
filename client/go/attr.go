package opforge

// #include "opforge/c_api.h"
import "C"

import (
	"sort"
	"unsafe"
)

// attrs converts the attrs in order of name, so that the same bad attr is always reported first.
func (a *arena) attrs(values map[string]any) ([]C.OF_Attr, error) {
	names := make([]string, 0, len(values))
	for name := range values {
		names = append(names, name)
	}
	sort.Strings(names)
	attrs := make([]C.OF_Attr, len(names))
	for i, name := range names {
		value, err := a.attr(values[name])
		if err != nil {
			return nil, within(err, "attr '%s'", name)
		}
		attrs[i] = C.OF_Attr{name: a.text(name), value: value}
	}
	return attrs, nil
}

func (a *arena) attr(value any) (C.OF_AttrValue, error) {
	switch v := value.(type) {
	case []int64:
		return list(C.OF_ATTR_INT, place(a, v), len(v)), nil
	case []float32:
		return list(C.OF_ATTR_FLOAT, place(a, v), len(v)), nil
	case []float64:
		return list(C.OF_ATTR_DOUBLE, place(a, v), len(v)), nil
	case []bool:
		return list(C.OF_ATTR_BOOL, place(a, v), len(v)), nil
	case []DataType:
		return list(C.OF_ATTR_TYPE, place(a, v), len(v)), nil
	case []string:
		return list(C.OF_ATTR_STRING, a.texts(v), len(v)), nil
	case []Shape:
		shapes := make([]C.OF_Shape, len(v))
		for i, shape := range v {
			shapes[i] = a.shape(shape)
		}
		return list(C.OF_ATTR_SHAPE, place(a, shapes), len(v)), nil
	case []*Tensor:
		tensors := make([]C.OF_Tensor, len(v))
		a.tensors = append(a.tensors, tensors)
		for i, t := range v {
			if err := t.copyToC(&tensors[i]); err != nil {
				return C.OF_AttrValue{}, err
			}
		}
		return list(C.OF_ATTR_TENSOR, place(a, tensors), len(v)), nil
	case int:
		return single(a, int64(v))
	case int64:
		return single(a, v)
	case float32:
		return single(a, v)
	case float64:
		return single(a, v)
	case bool:
		return single(a, v)
	case DataType:
		return single(a, v)
	case string:
		return single(a, v)
	case Shape:
		return single(a, v)
	case *Tensor:
		return single(a, v)
	}
	return C.OF_AttrValue{}, invalid("it must be an int64, float32, float64, bool, string, DataType, Shape "+
		"or *Tensor, or a slice of one of those, but is %T", value)
}

func list[T any](kind C.int32_t, values *T, count int) C.OF_AttrValue {
	return C.OF_AttrValue{kind: kind, is_list: 1, count: C.int64_t(count), values: unsafe.Pointer(values)}
}

func single[T any](a *arena, value T) (C.OF_AttrValue, error) {
	attr, err := a.attr([]T{value})
	attr.is_list = 0
	return attr, err
}
