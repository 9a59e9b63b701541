package main

import (
	"bytes"
	"image"
	"image/draw"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"os"
	"strings"

	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/usher-onboarding/usher/agents/internal/mrz"
	"github.com/usher-onboarding/usher/agents/internal/mrzscan/glyph"
	"github.com/usher-onboarding/usher/agents/internal/raster"
)

const (
	// strangers are drawn as examples of what no zone holds.
	strangers = "    >>>>aeghmnrt.,:-/*="
	// drawn repeats the characters that are common, or easily confused.
	drawn = mrz.Alphabet + "<<<<<<000OO1IMNHDB8" + mrz.Alphabet + mrz.Alphabet + strangers
	// Lines are drawn large, with digits of this height, and then shrunk.
	drawnHeight = 28
	linePixels  = 64
	lineLength  = 24
)

// typeface holds each character, centred on a square whose middle row is that of the digits.
type typeface map[byte]*image.Alpha

func loadTypeface(file string) (typeface, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	parsed, err := opentype.Parse(data)
	if err != nil {
		return nil, err
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: 100, DPI: 72})
	if err != nil {
		return nil, err
	}
	zero, _ := font.BoundString(face, "0")
	size := 100 * drawnHeight * 64 / float64(zero.Max.Y-zero.Min.Y)
	if face, err = opentype.NewFace(parsed, &opentype.FaceOptions{Size: size, DPI: 72}); err != nil {
		return nil, err
	}
	shapes := typeface{}
	for _, character := range []byte(drawn) {
		shapes[character] = image.NewAlpha(image.Rect(0, 0, linePixels, linePixels))
		box, _ := font.BoundString(face, string(character))
		dot := fixed.Point26_6{X: fixed.I(linePixels/2) - (box.Min.X+box.Max.X)/2, Y: fixed.I((linePixels + drawnHeight) / 2)}
		(&font.Drawer{Dst: shapes[character], Src: image.Opaque, Face: face, Dot: dot}).DrawString(string(character))
	}
	return shapes, nil
}

type sample struct {
	window *glyph.Window
	class  int
}

// press prints lines as badly as cameras and scanners show them.
type press struct {
	random *rand.Rand
	faces  []typeface
}

func (p press) between(low, high float64) float64 { return low + (high-low)*p.random.Float64() }

// samples prints one line, and returns windows on its characters and between them.
func (p press) samples() []sample {
	face, pitch := p.faces[0], p.between(0.88, 1.1)*drawnHeight
	if p.random.IntN(10) < 3 {
		face, pitch = p.faces[p.random.IntN(len(p.faces))], p.between(0.8, 1.15)*drawnHeight
	}
	line := raster.New(int(pitch*(lineLength+1)), linePixels)
	raster.Erase(line, line.Rect)
	text := make([]byte, lineLength)
	for i := range text {
		text[i] = drawn[p.random.IntN(len(drawn))]
		corner := image.Pt(int(math.Round(pitch*float64(i+1)))-linePixels/2, p.random.IntN(2)*(p.random.IntN(3)-1))
		draw.DrawMask(line, face[text[i]].Rect.Add(corner), image.Black, image.Point{}, face[text[i]], image.Point{}, draw.Over)
	}
	scale := 6 * math.Pow(2.8, p.random.Float64()) / pitch
	worn := p.photograph(p.soil(p.spread(line)), scale)
	across, down := float64(worn.Rect.Dx())/float64(line.Rect.Dx()), float64(worn.Rect.Dy())/linePixels
	var samples []sample
	add := func(cell float64, class int) {
		x, y := pitch*(cell+1)*across, (linePixels/2+1.3*p.random.NormFloat64())*down
		stepX, stepY := pitch*across/glyph.Pitch*p.between(0.9, 1.1), drawnHeight*down/glyph.Height*p.between(0.84, 1.16)
		shear, tilt := 0.06*p.random.NormFloat64(), 0.025*p.random.NormFloat64()
		window := glyph.Sample(func(dx, dy float64) uint8 { return raster.At(worn, x+(dx+shear*dy)*stepX, y+(dy+tilt*dx)*stepY) })
		samples = append(samples, sample{window, class})
	}
	for i, character := range text {
		class := strings.IndexByte(mrz.Alphabet, character)
		if class < 0 {
			class = glyph.Other
		}
		add(float64(i)+p.between(-0.11, 0.11), class)
		add(float64(i)+p.between(-0.11, 0.11), class)
		if i%2 == 0 {
			add(float64(i)+p.between(0.25, 0.75), glyph.Other)
		}
	}
	return samples
}

// spread makes the strokes bolder or thinner.
func (p press) spread(line *image.Gray) *image.Gray {
	line = raster.Blur(line, 1.3)
	edge := p.between(85, 215)
	for i, shade := range line.Pix {
		line.Pix[i] = uint8(max(0, min(raster.White, 128+4*(float64(shade)-edge))))
	}
	return line
}

// soil adds the waves of security printing, and faded spots, in place.
func (p press) soil(line *image.Gray) *image.Gray {
	for range p.random.IntN(3) * p.random.IntN(8) {
		level, swing, length, shade := p.between(0, linePixels), p.between(0, 60), p.between(8, 80), uint8(p.between(130, 240))
		thickness := 1 + p.random.IntN(5)
		if p.random.IntN(12) == 0 {
			shade /= 3 // a stamp or a pen
		}
		for x := range line.Rect.Dx() {
			top := int(level + swing*math.Sin(float64(x)/length+level))
			for y := max(0, top); y < min(linePixels, top+thickness); y++ {
				line.Pix[y*line.Stride+x] = min(shade, line.Pix[y*line.Stride+x])
			}
		}
	}
	for range p.random.IntN(2) * p.random.IntN(60) {
		corner := image.Pt(p.random.IntN(line.Rect.Dx()), p.random.IntN(linePixels))
		raster.Erase(line, image.Rect(0, 0, 1+p.random.IntN(4), 1+p.random.IntN(4)).Add(corner))
	}
	return line
}

// photograph shrinks, blurs, fades and compresses a line.
func (p press) photograph(line *image.Gray, scale float64) *image.Gray {
	line = raster.Blur(raster.Scale(line, scale), p.random.Float64()*p.between(0, 3.2)*scale)
	soft := raster.Blur(line, 1)
	paper, contrast, noise := p.between(150, 255), p.between(0.3, 1), p.random.Float64()*p.between(0, 16)
	sharpen := float64(p.random.IntN(2)) * p.random.Float64()
	for i, shade := range line.Pix {
		ink := 1 - (float64(shade)+sharpen*(float64(shade)-float64(soft.Pix[i])))/raster.White
		line.Pix[i] = uint8(max(0, min(raster.White, paper*(1-contrast*ink)+contrast*noise*p.random.NormFloat64())))
	}
	var file bytes.Buffer
	if jpeg.Encode(&file, line, &jpeg.Options{Quality: 35 + p.random.IntN(65)}) == nil {
		if compressed, err := jpeg.Decode(&file); err == nil {
			line = raster.Gray(compressed, math.MaxInt32)
		}
	}
	return raster.Scale(line, 2) // as a page is enlarged before it is read
}
