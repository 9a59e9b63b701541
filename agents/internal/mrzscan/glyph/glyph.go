// Package glyph tells which character of a machine-readable zone a small picture shows. Tesseract's models do not
// know the zone's typeface, OCR-B, so this is a small neural network, which the program in train makes from fonts.
package glyph

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/usher-onboarding/usher/agents/internal/mrz"
)

// The geometry of a window, in its own pixels.
const (
	Side = 20
	// Pitch is the distance from one character to the next.
	Pitch = 12
	// Height is that of the line's taller characters.
	Height = 13
)

const (
	// Other is the class of a window that is not centred on a character of the zone's alphabet.
	Other = len(mrz.Alphabet)
	// Classes counts the characters of the alphabet, in its order, and Other.
	Classes = Other + 1
)

// Window holds the shades around one character, row by row.
type Window [Side * Side]float32

// Sample fills a window from a function that gives the shade at a distance from its centre, and evens out its
// brightness and contrast.
func Sample(shade func(dx, dy float64) uint8) *Window {
	const flat = 16 // a variance added so that the grain of blank paper is not blown up
	var w Window
	var sum, squares float32
	for i := range w {
		w[i] = float32(shade(float64(i%Side)-(Side-1)/2.0, float64(i/Side)-(Side-1)/2.0))
		sum, squares = sum+w[i], squares+w[i]*w[i]
	}
	mean := sum / Side / Side
	spread := float32(math.Sqrt(float64(squares/Side/Side-mean*mean) + flat))
	for i := range w {
		w[i] = (mean - w[i]) / spread
	}
	return &w
}

// Layer is fully connected. It has a row of weights for each input, and a last one of biases.
type Layer [][]float32

// Network is a stack of layers with rectifiers between them.
type Network []Layer

// NewNetwork returns a network whose weights are all zero.
func NewNetwork() Network {
	sizes := []int{Side * Side, 160, 96, Classes}
	network := make(Network, len(sizes)-1)
	for i := range network {
		network[i] = slices.Collect(slices.Chunk(make([]float32, (sizes[i]+1)*sizes[i+1]), sizes[i+1]))
	}
	return network
}

// Forward returns the window followed by each layer's output. The last is the probability of each class.
func (n Network) Forward(w *Window) [][]float32 {
	values := [][]float32{w[:]}
	for depth, layer := range n {
		out := slices.Clone(layer[len(layer)-1])
		for i, input := range values[depth] {
			if input != 0 {
				AddScaled(out, layer[i], input)
			}
		}
		if depth < len(n)-1 {
			for i, v := range out {
				out[i] = max(0, v)
			}
		}
		values = append(values, out)
	}
	softmax(values[len(n)])
	return values
}

// AddScaled adds a multiple of one row to another. Nearly all of the network's time is spent here, and the race
// detector would make it many times slower, to watch weights that a running service never writes.
//
//go:norace
func AddScaled(to, row []float32, factor float32) {
	for len(to) >= 4 && len(row) >= 4 {
		to[0] += factor * row[0]
		to[1] += factor * row[1]
		to[2] += factor * row[2]
		to[3] += factor * row[3]
		to, row = to[4:], row[4:]
	}
	for i := range to {
		to[i] += factor * row[i]
	}
}

func softmax(values []float32) {
	peak, sum := slices.Max(values), float32(0)
	for i, v := range values {
		values[i] = float32(math.Exp(float64(v - peak)))
		sum += values[i]
	}
	for i := range values {
		values[i] /= sum
	}
}

// Encode returns the weights as they are stored: each row is a float32 scale, and then a signed byte for each weight.
func (n Network) Encode() []byte {
	var out []byte
	for _, row := range slices.Concat(n...) {
		scale := max(slices.Max(row), -slices.Min(row), 1e-9) / math.MaxInt8
		out = binary.LittleEndian.AppendUint32(out, math.Float32bits(scale))
		for _, weight := range row {
			out = append(out, byte(int8(math.Round(float64(weight/scale)))))
		}
	}
	return out
}

func decode(stored []byte) Network {
	network, rest := NewNetwork(), bytes.NewBuffer(stored)
	for _, row := range slices.Concat(network...) {
		scale := math.Float32frombits(binary.LittleEndian.Uint32(rest.Next(4)))
		for i, weight := range rest.Next(len(row)) {
			row[i] = scale * float32(int8(weight))
		}
	}
	return network
}

//go:embed weights.bin
var weights []byte

var trained = sync.OnceValue(func() Network { return decode(weights) })

// Classify returns the probability of each class.
func Classify(w *Window) [Classes]float32 {
	values := trained().Forward(w)
	return [Classes]float32(values[len(values)-1])
}
