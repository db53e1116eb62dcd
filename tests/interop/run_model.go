// Runs a frozen graph on one image, and prints its result with a number on each line.
package main

import (
	"fmt"
	"log"
	"os"

	"opforge"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	graph := must(opforge.LoadGraph(os.Args[1]))
	session := must(opforge.NewSession(graph, nil))
	pixels := make([]float32, 0, 224*224*3)
	for _, level := range must(os.ReadFile(os.Args[2])) {
		pixels = append(pixels, float32(level))
	}
	image := must(opforge.TensorOf(pixels, 1, 224, 224, 3))
	feeds := map[opforge.Output]*opforge.Tensor{must(graph.Output("x:0")): image}
	results := must(session.Run(feeds, []opforge.Output{must(graph.Output("Identity:0"))}, nil))
	for _, number := range must(opforge.Elements[float32](results[0])) {
		fmt.Println(number)
	}
}
