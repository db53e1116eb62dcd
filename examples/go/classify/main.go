// Classify names the clothes in images, with the LeNet that examples/lenet trained.
//
// Usage: classify swish.so lenet.pb FILE...
//
// A file is a PNG or JPEG image, light on dark as in Fashion-MNIST, or a batch such as the
// images.npy that training writes.
package main

import (
	"fmt"
	"log"
	"os"

	"opforge"
	"opforge/op"
)

var classes = []string{
	"T-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "boot",
}

// A model may be used by many goroutines at once.
type model struct {
	sess                  *opforge.Session
	images, probabilities opforge.Output
}

func load(plugin, path string) (*model, error) {
	if _, err := opforge.LoadLibrary(plugin); err != nil {
		return nil, err
	}
	graph, err := opforge.LoadGraph(path)
	if err != nil {
		return nil, err
	}
	defer graph.Close()
	images, err := graph.Output("images")
	if err != nil {
		return nil, err
	}
	logits, err := graph.Output("logits")
	if err != nil {
		return nil, err
	}
	scope := op.NewScopeWithGraph(graph)
	probabilities := op.Softmax(scope, logits)
	if err := scope.Err(); err != nil {
		return nil, err
	}
	sess, err := opforge.NewSession(graph, nil)
	return &model{sess, images, probabilities}, err
}

func (m *model) classify(path string) error {
	batch, err := readImages(path)
	if err != nil {
		return err
	}
	feeds := map[opforge.Output]*opforge.Tensor{m.images: batch}
	results, err := m.sess.Run(feeds, []opforge.Output{m.probabilities}, nil)
	if err != nil {
		return err
	}
	rows, err := opforge.Elements[float32](results[0])
	for ; len(rows) >= len(classes); rows = rows[len(classes):] {
		best := 0
		for i := range classes {
			if rows[i] > rows[best] {
				best = i
			}
		}
		fmt.Printf("%s: %s %.4f\n", path, classes[best], rows[best])
	}
	return err
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 4 {
		log.Fatal("usage: classify swish.so lenet.pb FILE...")
	}
	m, err := load(os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	defer m.sess.Close()
	for _, path := range os.Args[3:] {
		if err := m.classify(path); err != nil {
			log.Fatalf("%s: %v", path, err)
		}
	}
}
