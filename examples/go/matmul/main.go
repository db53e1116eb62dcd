// Matmul builds the graph of A·x, and runs it.
package main

import (
	"fmt"
	"log"

	"opforge"
	"opforge/op"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	root := op.NewScope()
	a := op.Placeholder(root.SubScope("input"), opforge.Int64, op.PlaceholderShape(opforge.MakeShape(2, 2)))
	x := op.Placeholder(root.SubScope("input"), opforge.Int64, op.PlaceholderShape(opforge.MakeShape(2, 1)))
	product := op.MatMul(root, a, x)
	graph, err := root.Finalize()
	check(err)
	fmt.Println(a.Op.Name(), x.Op.Name())

	sess, err := opforge.NewSession(graph, &opforge.SessionOptions{})
	check(err)
	defer sess.Close()

	matrix, err := opforge.NewTensor([2][2]int64{{1, 2}, {-1, -2}})
	check(err)
	column, err := opforge.NewTensor([2][1]int64{{10}, {100}})
	check(err)
	feeds := map[opforge.Output]*opforge.Tensor{a: matrix, x: column}
	results, err := sess.Run(feeds, []opforge.Output{product}, nil)
	check(err)
	fmt.Println(results[0].Value().([][]int64))
}
