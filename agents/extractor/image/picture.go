package image

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"slices"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
	"golang.org/x/image/webp"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/ocr"
	"github.com/usher-onboarding/usher/agents/internal/raster"
	"github.com/usher-onboarding/usher/domain/document"
)

const (
	// maxDecodingBytes refuses the few pictures within document.MaxPixels that would exhaust the memory, such as
	// the largest progressive JPEGs.
	maxDecodingBytes = 512 << 20
	// maxSide is JPEG's own limit.
	maxSide = 65535
)

// picture is a page whose header has been read, and whose pixels have not.
type picture struct {
	width, height int
	// bytesPerPixel is the memory that decoding takes.
	bytesPerPixel float64
	// orientation is EXIF's, from 1 to 8.
	orientation uint32
	decode      func() (image.Image, error)
	tiff        *tiffPage
}

func (p picture) pixels() int64        { return int64(p.width) * int64(p.height) }
func (p picture) decodingBytes() int64 { return int64(float64(p.pixels()) * p.bytesPerPixel) }

// open returns a file's pages, all within the limits, or a permanent error that says why there are none.
func open(data []byte) ([]picture, error) {
	pictures, err := headers(data)
	if err != nil {
		return nil, err
	}
	for i, p := range pictures {
		if err := p.check(); err != nil {
			return nil, onPage(err, i, len(pictures))
		}
	}
	return pictures, nil
}

func headers(data []byte) ([]picture, error) {
	has := func(at int, signatures ...string) bool {
		return len(data) > at && slices.ContainsFunc(signatures, func(s string) bool { return bytes.HasPrefix(data[at:], []byte(s)) })
	}
	var p picture
	var err error
	switch {
	case len(data) == 0:
		return nil, agents.Permanent(document.FaultEmpty, errors.New("the file is empty"))
	case has(0, "II*\x00", "MM\x00*"):
		return tiffPages(data)
	case has(0, "\xff\xd8\xff"):
		p, err = header(data, jpeg.DecodeConfig, jpeg.Decode)
		p.bytesPerPixel, p.orientation = jpegFacts(data)
	case has(0, "\x89PNG"):
		if p, err = header(data, png.DecodeConfig, png.Decode); err == nil {
			p.bytesPerPixel = pngBytesPerPixel(data, p.bytesPerPixel)
		}
	case has(0, "GIF8"):
		p, err = header(data, gif.DecodeConfig, gif.Decode)
		p.bytesPerPixel = 2 // an interlaced one is copied
	case has(0, "BM"):
		p, err = header(data, bmp.DecodeConfig, bmp.Decode)
	case has(8, "WEBPVP8X") && has(30, "ANIM"):
		return nil, unsupported("an animation cannot be read: send a still picture")
	case has(0, "RIFF") && has(8, "WEBP"):
		p, err = header(data, webp.DecodeConfig, webp.Decode)
		p.bytesPerPixel *= 1.5
	case has(4, "ftypheic", "ftypheix", "ftyphevc", "ftypheim", "ftypheis", "ftypmif1", "ftypmsf1"):
		return nil, unsupported("HEIC photos cannot be read. Send the photo as a JPEG: on an iPhone, choose Settings > Camera > " +
			"Formats > Most Compatible and take it again; on Android, turn off high-efficiency pictures in the camera's settings. " +
			"A screenshot of the photo works too")
	default:
		return nil, unsupported("this kind of picture cannot be read: save it as JPEG, PNG, WebP, GIF, BMP or ordinary TIFF")
	}
	if err != nil {
		return nil, damaged(err)
	}
	return []picture{p}, nil
}

func header(data []byte, config func(io.Reader) (image.Config, error), decode func(io.Reader) (image.Image, error)) (picture, error) {
	c, err := config(bytes.NewReader(data))
	p := picture{width: c.Width, height: c.Height, bytesPerPixel: 4}
	p.decode = func() (image.Image, error) { return decode(bytes.NewReader(data)) }
	if _, paletted := c.ColorModel.(color.Palette); paletted {
		p.bytesPerPixel = 1
		return p, err
	}
	switch c.ColorModel {
	case color.GrayModel:
		p.bytesPerPixel = 1
	case color.Gray16Model, color.YCbCrModel:
		p.bytesPerPixel = 2
	case color.RGBA64Model, color.NRGBA64Model:
		p.bytesPerPixel = 8
	}
	return p, err
}

// pngBytesPerPixel adds what the colour model leaves out: grey with a transparent shade is decoded as colour, and an
// interlaced picture is decoded in passes that are then copied.
func pngBytesPerPixel(data []byte, plain float64) float64 {
	const colourTypeAt, interlaceAt = 25, 28
	if before, _, _ := bytes.Cut(data, []byte("IDAT")); data[colourTypeAt] == 0 && bytes.Contains(before, []byte("tRNS")) {
		plain *= 4
	}
	if data[interlaceAt] != 0 {
		plain *= 2
	}
	return plain
}

func (p picture) check() error {
	tooLarge := func(why string) error {
		return agents.Permanent(document.FaultTooLarge,
			fmt.Errorf("the picture has %d × %d pixels, %s: save it at a lower resolution, such as 300 dpi", p.width, p.height, why))
	}
	switch {
	case p.width <= 0 || p.height <= 0:
		return damaged(errors.New("it has no pixels"))
	case max(p.width, p.height) > maxSide || p.pixels() > document.MaxPixels:
		return tooLarge(fmt.Sprintf("and the limit is %d million, with %d to a side", document.MaxPixels/1_000_000, maxSide))
	case p.decodingBytes() > maxDecodingBytes:
		return tooLarge(fmt.Sprintf("which in its encoding need more than the limit of %d MB of memory", maxDecodingBytes>>20))
	}
	return nil
}

// gray decodes the picture, and turns it as its orientation says.
func (p picture) gray() (gray *image.Gray, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the decoder failed: %v", cause)
		}
	}()
	decoded, err := p.decode()
	if err != nil {
		return nil, err
	}
	gray = raster.Gray(decoded, ocr.MaxPixels)
	if p.tiff != nil {
		gray = p.tiff.withSquarePixels(gray)
	}
	switch p.orientation {
	case 2, 4, 5, 7:
		gray = raster.Mirror(gray)
	}
	return raster.Turn(gray, map[uint32]int{3: 2, 4: 2, 5: 3, 6: 1, 7: 1, 8: 3}[p.orientation]), nil
}

func unsupported(advice string) error {
	return agents.Permanent(document.FaultUnsupported, errors.New(advice))
}

func damaged(cause error) error {
	if errors.As(cause, new(jpeg.UnsupportedError)) || errors.As(cause, new(tiff.UnsupportedError)) || errors.Is(cause, bmp.ErrUnsupported) {
		return unsupported(fmt.Sprintf("the picture has a rare encoding (%v): save it again as an ordinary JPEG or PNG", cause))
	}
	return agents.Permanent(document.FaultDamaged, fmt.Errorf("the picture is damaged or cut short (%w): send it again", cause))
}
