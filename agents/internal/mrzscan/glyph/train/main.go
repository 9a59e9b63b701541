// Command train makes the glyph package's weights from lines that it draws and wears down. It sees no real document.
// The first font is drawn most. The others keep the network from relying on one cut of the typeface.
//
// The weights take about seven minutes to make, from Debian's fonts-ocr-b, fonts-dejavu-core and fonts-liberation,
// and the Go Mono that golang.org/x/image holds:
//
//	go run ./train OCRB.otf DejaVuSansMono.ttf LiberationMono-Regular.ttf LiberationSans-Regular.ttf \
//		Go-Mono.ttf > new.bin
//	mv new.bin weights.bin
package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"

	"github.com/usher-onboarding/usher/agents/internal/mrzscan/glyph"
)

const (
	rounds          = 800
	samplesPerRound = 3000
	peakRate        = 0.004
	// smoothing is the share of each answer that is spread over all classes, so that the network is never certain.
	smoothing = 0.01
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(fontFiles []string) error {
	if len(fontFiles) == 0 {
		return errors.New("usage: train OCR-B-FONT [OTHER-FONT...] > WEIGHTS")
	}
	random := rand.New(rand.NewPCG(9303, 1))
	p := press{random: random}
	for _, file := range fontFiles {
		face, err := loadTypeface(file)
		if err != nil {
			return fmt.Errorf("load %s: %w", file, err)
		}
		p.faces = append(p.faces, face)
	}
	network := glyph.NewNetwork()
	for _, layer := range network {
		for _, row := range layer[:len(layer)-1] {
			for i := range row {
				row[i] = float32(random.NormFloat64() / math.Sqrt(float64(len(layer))))
			}
		}
	}
	for round := range rounds {
		var samples []sample
		for len(samples) < samplesPerRound {
			samples = append(samples, p.samples()...)
		}
		loss := 0.0
		for _, i := range random.Perm(len(samples)) {
			loss += learn(network, samples[i], float32(peakRate*(1-float64(round)/rounds)))
		}
		if (round+1)%50 == 0 {
			log.Printf("round %d: loss %.3f", round+1, loss/float64(len(samples)))
		}
	}
	_, err := os.Stdout.Write(network.Encode())
	return err
}

// learn takes one step of gradient descent, and returns the sample's loss before it.
func learn(network glyph.Network, s sample, rate float32) float64 {
	values := network.Forward(s.window)
	slope := values[len(network)]
	loss := -math.Log(float64(slope[s.class]) + 1e-9)
	for class := range slope {
		slope[class] -= smoothing / float32(glyph.Classes)
	}
	slope[s.class] -= 1 - smoothing
	for depth := len(network) - 1; depth >= 0; depth-- {
		layer, below := network[depth], make([]float32, len(values[depth]))
		for i, input := range values[depth] {
			if input == 0 {
				continue
			}
			if depth > 0 {
				for j, weight := range layer[i] {
					below[i] += weight * slope[j]
				}
			}
			glyph.AddScaled(layer[i], slope, -rate*input)
		}
		glyph.AddScaled(layer[len(layer)-1], slope, -rate)
		slope = below
	}
	return loss
}
