// Times a one-node graph for suites/clients.py. Each line of input is a request and a number of
// runs, and is answered with the nanoseconds for one run.
package main

import (
	"fmt"
	"log"
	"os"
	"time"

	"opforge"
	"opforge/op"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	must(opforge.LoadLibrary(os.Args[1]))
	root := op.NewScope()
	x := op.Placeholder(root, opforge.Float)
	y := root.AddOperation(opforge.OpSpec{Type: "Twice", Input: []opforge.Input{x}}).Output(0)
	sess := must(opforge.NewSession(must(root.Finalize()), nil))
	input := must(opforge.TensorOf([]float32{3, 2}, 2))

	run := func(value *opforge.Tensor) *opforge.Tensor {
		return must(sess.Run(map[opforge.Output]*opforge.Tensor{x: value}, []opforge.Output{y}, nil))[0]
	}
	requests := map[string]func(){
		"run": func() { run(input) },
		"serve": func() {
			if must(opforge.Elements[float32](run(must(opforge.TensorOf([]float32{3, 2}, 2)))))[0] != 6 {
				log.Fatal("wrong result")
			}
		},
	}
	for {
		var request string
		var count int64
		if _, err := fmt.Scan(&request, &count); err != nil {
			return
		}
		if request == "pid" {
			fmt.Println(os.Getpid())
			continue
		}
		once, start := requests[request], time.Now()
		for i := int64(0); i < count; i++ {
			once()
		}
		fmt.Println(float64(time.Since(start).Nanoseconds()) / float64(count))
	}
}
