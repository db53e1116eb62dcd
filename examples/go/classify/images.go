package main

import (
	"image"
	"image/color"
	_ "image/jpeg"
	_ "image/png"
	"os"
	"strings"

	"opforge"
)

// The net takes 28 by 28 pixels in a black border.
const (
	side   = 28
	border = 2
	padded = side + 2*border
)

// readImages gives float[count,32,32,1], from 0 for black to 1 for white.
func readImages(path string) (*opforge.Tensor, error) {
	if strings.HasSuffix(path, ".npy") {
		return opforge.LoadTensor(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	picture, _, err := image.Decode(file)
	if err != nil {
		return nil, err
	}
	bounds := picture.Bounds()
	pixels := make([]float32, padded*padded)
	for y := 0; y < side; y++ {
		for x := 0; x < side; x++ {
			nearest := picture.At(bounds.Min.X+x*bounds.Dx()/side, bounds.Min.Y+y*bounds.Dy()/side)
			gray := color.GrayModel.Convert(nearest).(color.Gray)
			pixels[(y+border)*padded+x+border] = float32(gray.Y) / 255
		}
	}
	return opforge.TensorOf(pixels, 1, padded, padded, 1)
}
