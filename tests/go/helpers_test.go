// These test the installed module from outside it. test_go.py runs them in a folder that has the
// plugins, and the package awkward.
package tests

import (
	"reflect"
	"strings"
	"testing"

	"opforge"
	"opforge/op"
)

type feeds = map[opforge.Output]*opforge.Tensor

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func second[T any](_ T, err error) error { return err }

func tensor(value any) *opforge.Tensor { return must(opforge.NewTensor(value)) }

func sessionOf(scope *op.Scope) *opforge.Session {
	return must(opforge.NewSession(must(scope.Finalize()), nil))
}

func fetch(sess *opforge.Session, output opforge.Output, values feeds) any {
	return must(sess.Run(values, []opforge.Output{output}, nil))[0].Value()
}

func expect(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func expectError(t *testing.T, err error, code opforge.Code, message string) {
	t.Helper()
	failure, ok := err.(*opforge.Error)
	if !ok || failure.Code != code || !strings.Contains(err.Error(), message) {
		t.Errorf("got %#v, want code %d and %q", err, code, message)
	}
}

func expectInvalid(t *testing.T, err error, message string) {
	t.Helper()
	expectError(t, err, opforge.CodeInvalidArgument, message)
}
