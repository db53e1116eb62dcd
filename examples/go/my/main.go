// My calls the op of user_ops/my_op.cc through its generated wrapper.
//
// Usage: my my_op.so
package main

import (
	"fmt"
	"log"
	"os"

	"opforge"
	"opforge/op"

	"examples/my/myop"
)

func run(plugin string) error {
	if _, err := opforge.LoadLibrary(plugin); err != nil {
		return err
	}
	root := op.NewScope()
	b := myop.My(root, op.Const(root, "my op!"), op.Const(root, []int32{3, 2}))
	graph, err := root.Finalize()
	if err != nil {
		return err
	}
	sess, err := opforge.NewSession(graph, nil)
	if err != nil {
		return err
	}
	defer sess.Close()
	results, err := sess.Run(nil, []opforge.Output{b}, nil)
	if err != nil {
		return err
	}
	fmt.Println(results[0].Value())
	return nil
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: my my_op.so")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
