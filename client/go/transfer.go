package opforge

/*
#include "opforge/c_api.h"

static void release_tensors(OF_Tensor* tensors, int64_t count) {
  for (int64_t i = 0; i < count; ++i) OF_ReleaseTensor(&tensors[i]);
}
*/
import "C"

import "unsafe"

const maxRank = C.OF_MAX_RANK

// LoadTensor reads a NumPy .npy file.
func LoadTensor(path string) (*Tensor, error) {
	var loaded C.OF_Tensor
	defer C.OF_ReleaseTensor(&loaded)
	err := withText(path, func(path C.OF_String) *C.OF_Status { return C.OF_LoadTensor(path, &loaded) })
	if err != nil {
		return nil, err
	}
	return copyFromC(&loaded)
}

// Save writes a NumPy .npy file.
func (t *Tensor) Save(path string) error {
	var saved C.OF_Tensor
	defer C.OF_ReleaseTensor(&saved)
	if err := t.copyToC(&saved); err != nil {
		return err
	}
	return withText(path, func(path C.OF_String) *C.OF_Status { return C.OF_SaveTensor(&saved, path) })
}

// copyToC copies t into a C tensor, which the caller must release. The copy is needed because a
// kernel may keep its inputs, and C may not keep Go's memory.
func (t *Tensor) copyToC(to *C.OF_Tensor) error {
	if t.DataType() == 0 {
		return errNil("Tensor")
	}
	if t.dtype.isText() {
		var a arena
		defer a.free()
		texts := unsafe.Pointer(a.texts(t.strings()))
		borrowed := C.OF_Tensor{dtype: C.int32_t(t.dtype), data: texts, shape: a.shape(MakeShape(t.shape...))}
		return check(C.OF_CopyTensorTo(nil, &borrowed, to))
	}
	dims := (*C.int64_t)(first(t.shape))
	if err := check(C.OF_AllocateTensor(C.int32_t(t.dtype), dims, C.int32_t(len(t.shape)), to)); err != nil {
		return err
	}
	bytes := t.bytes()
	copy(unsafe.Slice((*byte)(to.data), len(bytes)), bytes)
	return nil
}

func copyFromC(from *C.OF_Tensor) (*Tensor, error) {
	dtype := DataType(from.dtype)
	if int(dtype) >= len(layouts) || layouts[dtype].size == 0 {
		return nil, &Error{Code: CodeUnimplemented, Message: "this Go package is older than the type " + dtype.String()}
	}
	shape := append([]int64{}, dimsOf(&from.shape)...)
	count, err := countOf(shape)
	if err != nil {
		return nil, err
	}
	t := allocate(dtype, shape, count)
	if dtype.isText() {
		for i, text := range unsafe.Slice((*C.OF_String)(from.data), count) {
			t.strings()[i] = goString(text)
		}
	} else {
		bytes := t.bytes()
		copy(bytes, unsafe.Slice((*byte)(from.data), len(bytes)))
	}
	return t, nil
}

// releaseTensors releases and zeroes all the tensors in one C call.
func releaseTensors(tensors []C.OF_Tensor) {
	if len(tensors) > 0 {
		C.release_tensors(first(tensors), C.int64_t(len(tensors)))
	}
}
