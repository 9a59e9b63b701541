package image

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
	"golang.org/x/sync/semaphore"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/agenttest"
	"github.com/usher-onboarding/usher/agents/internal/raster"
	"github.com/usher-onboarding/usher/agents/internal/scantest"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/guard"
)

func encoded(t *testing.T, encode func(io.Writer, image.Image) error, m image.Image) []byte {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, encode(&file, m))
	return file.Bytes()
}

func asJPEG(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, &jpeg.Options{Quality: 95}) }

type tags map[uint16]uint32

// asTIFF writes uncompressed grey pages. The tags at the same index replace a page's own.
func asTIFF(pages []*image.Gray, extra ...tags) []byte {
	order := binary.LittleEndian
	file, link := []byte("II*\x00\x00\x00\x00\x00"), 4
	for i, page := range pages {
		all := tags{256: uint32(page.Rect.Dx()), 257: uint32(page.Rect.Dy()), 258: 8, 259: 1, 262: 1, 273: uint32(len(file)), 279: uint32(len(page.Pix))}
		if i < len(extra) {
			maps.Copy(all, extra[i])
		}
		file = append(file, page.Pix...)
		order.PutUint32(file[link:], uint32(len(file)))
		file = order.AppendUint16(file, uint16(len(all)))
		for _, tag := range slices.Sorted(maps.Keys(all)) {
			file = order.AppendUint32(order.AppendUint32(order.AppendUint16(order.AppendUint16(file, tag), 4), 1), all[tag])
		}
		link, file = len(file), append(file, 0, 0, 0, 0)
	}
	return file
}

func withOrientation(file []byte, orientation uint32) []byte {
	exif := append([]byte("Exif\x00\x00"), asTIFF([]*image.Gray{raster.New(1, 1)}, tags{tagOrientation: orientation})...)
	return slices.Concat(file[:2], []byte{0xff, markerEXIF, 0, byte(len(exif) + 2)}, exif, file[2:])
}

// claiming returns a PNG whose header claims a size and depth in RGBA.
func claiming(t *testing.T, width, height uint32, depth byte) []byte {
	file := encoded(t, png.Encode, raster.New(1, 1))
	binary.BigEndian.PutUint32(file[16:], width)
	binary.BigEndian.PutUint32(file[20:], height)
	file[24], file[25] = depth, 6
	binary.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
	return file
}

func TestEveryFormatGivesTheSamePixels(t *testing.T) {
	page := scantest.Page(t, 30, "Sample")
	transparent := image.NewNRGBA64(page.Rect)
	for i, shade := range page.Pix {
		transparent.Set(i%page.Stride, i/page.Stride, color.NRGBA{A: 255 - shade})
	}
	turned := func(g *image.Gray, orientation uint32) []byte {
		return withOrientation(encoded(t, asJPEG, g), orientation)
	}
	for name, file := range map[string][]byte{
		"transparent 16-bit PNG": encoded(t, png.Encode, transparent),
		"BMP":                    encoded(t, bmp.Encode, page),
		"GIF":                    encoded(t, func(w io.Writer, m image.Image) error { return gif.Encode(w, m, nil) }, page),
		"deflated TIFF": encoded(t, func(w io.Writer, m image.Image) error {
			return tiff.Encode(w, m, &tiff.Options{Compression: tiff.Deflate})
		}, page),
		"TIFF after a thumbnail": asTIFF([]*image.Gray{raster.New(2, 2), page}, tags{tagSubfile: 1}),
		"fax with tall pixels":   asTIFF([]*image.Gray{raster.Stretch(page, 2, 1)}, tags{tagXResolution: 200, tagYResolution: 100}),
		"JPEG":                   encoded(t, asJPEG, page),
		"JPEG mirrored":          turned(raster.Mirror(page), 2),
		"JPEG upside down":       turned(raster.Turn(page, 2), 3),
		"JPEG flipped":           turned(raster.Turn(raster.Mirror(page), 2), 4),
		"JPEG transposed":        turned(raster.Transpose(page), 5),
		"JPEG from a phone":      turned(raster.Turn(page, 3), 6),
		"JPEG transverse":        turned(raster.Turn(raster.Transpose(page), 2), 7),
		"JPEG turned right":      turned(raster.Turn(page, 1), 8),
	} {
		pictures, err := open(file)
		require.NoError(t, err, name)
		require.Len(t, pictures, 1, name)
		got, err := pictures[0].gray()
		require.NoError(t, err, name)
		got = raster.Scale(got, float64(page.Rect.Dx())/float64(got.Rect.Dx()))
		require.Equal(t, page.Rect, got.Rect, name)
		assert.InDeltaSlice(t, page.Pix, got.Pix, 60, name)
	}
}

func TestPagesOfATIFFAreReadInOrder(t *testing.T) {
	role := New(Config{Tesseract: scantest.Tesseract(t)})
	// The second page is in JPEG, which only tesseract decodes within a TIFF.
	second := scantest.Page(t, 30, "The second sample page")
	compressed := encoded(t, asJPEG, second)
	strip := &image.Gray{Pix: compressed, Rect: second.Rect}
	task := agenttest.Extracting(t, asTIFF([]*image.Gray{scantest.Page(t, 30, "The first sample page"), strip}, nil, tags{259: 7}), "")
	result, err := role.Skills[document.CanImage](t.Context(), task)
	require.NoError(t, err)
	assert.Equal(t, "The first sample page\n\nThe second sample page", agenttest.Extracted(t, task, result).Text())
	assert.Equal(t, 2, agenttest.Delta(t, result).Extraction.OCRPages)
}

func TestLongFileIsPassedOnUnreadAndWaitsForAPlace(t *testing.T) {
	task := agenttest.Extracting(t, asTIFF(slices.Repeat([]*image.Gray{raster.New(2, 2)}, shortPages+1)), "")
	result, err := New(Config{Tesseract: "absent"}).Skills[document.CanImage](t.Context(), task)
	require.NoError(t, err)
	assert.True(t, agenttest.Delta(t, result).Extraction.Long)

	_, err = extractor{long: semaphore.NewWeighted(0)}.role().Skills[document.CanLongImage](t.Context(), task)
	var deferral *guard.Deferral
	assert.ErrorAs(t, err, &deferral)
}

func TestWithoutTesseractAPersonIsToldWhatToInstall(t *testing.T) {
	task := agenttest.Extracting(t, encoded(t, png.Encode, raster.New(2, 2)), "")
	for capability, skill := range New(Config{Tesseract: filepath.Join(t.TempDir(), "absent")}).Skills {
		result, err := skill(t.Context(), task)
		require.NoError(t, err, capability)
		require.NotNil(t, result.Manual, capability)
		assert.Contains(t, result.Manual.Text, "apt-get install tesseract-ocr")
	}
}

func TestBadFilesFailWithTheirCause(t *testing.T) {
	page, dot := scantest.Page(t, 30, "Sample"), raster.New(1, 1)
	half := func(file []byte) []byte { return file[:len(file)/2] }
	for name, c := range map[string]struct {
		file          []byte
		fault, advice string
	}{
		"empty":          {nil, document.FaultEmpty, "empty"},
		"text":           {[]byte("sample"), document.FaultUnsupported, "save it as JPEG"},
		"HEIC":           {[]byte("\x00\x00\x00\x18ftypheic\x00\x00\x00\x00"), document.FaultUnsupported, "Most Compatible"},
		"cut JPEG":       {half(encoded(t, asJPEG, page)), document.FaultDamaged, "cut short"},
		"cut PNG":        {half(encoded(t, png.Encode, page)), document.FaultDamaged, "cut short"},
		"cut TIFF":       {half(asTIFF([]*image.Gray{page})), document.FaultDamaged, "cut short"},
		"cut WebP":       {[]byte("RIFF\x20\x00\x00\x00WEBPVP8 "), document.FaultDamaged, "cut short"},
		"animation":      {[]byte("RIFF0000WEBPVP8X00000000000000ANIM"), document.FaultUnsupported, "still picture"},
		"many pixels":    {claiming(t, 11_000, 11_000, 8), document.FaultTooLarge, "120 million"},
		"much memory":    {claiming(t, 10_000, 10_000, 16), document.FaultTooLarge, "512 MB"},
		"a huge page":    {asTIFF([]*image.Gray{dot, dot}, nil, tags{tagWidth: 1 << 31, tagHeight: 1 << 31}), document.FaultTooLarge, "page 2"},
		"too many pages": {asTIFF(slices.Repeat([]*image.Gray{dot}, document.MaxPages+1)), document.FaultTooLarge, "2000 pages"},
	} {
		_, err := New(Config{}).Skills[document.CanExtract](t.Context(), agenttest.Extracting(t, c.file, ""))
		var fault *agents.Error
		require.ErrorAs(t, err, &fault, name)
		assert.True(t, fault.Permanent, name)
		assert.Equal(t, c.fault, fault.Code, name)
		assert.ErrorContains(t, err, c.advice, name)
	}
}

func TestTIFFWithBrokenPixelsNamesThePage(t *testing.T) {
	page := scantest.Page(t, 30, "Sample")
	task := agenttest.Extracting(t, asTIFF([]*image.Gray{page, page}, tags{273: 1 << 30}), "")
	_, err := New(Config{Tesseract: scantest.Tesseract(t)}).Skills[document.CanImage](t.Context(), task)
	assert.ErrorContains(t, err, "page 1: the picture is damaged")
}

func TestTIFFThatTheDecoderWouldGarbleIsLeftToTesseract(t *testing.T) {
	pictures, err := open(asTIFF([]*image.Gray{raster.New(2, 2)}, tags{tagFillOrder: 2}))
	require.NoError(t, err)
	_, err = pictures[0].gray()
	assert.ErrorAs(t, err, new(tiff.UnsupportedError))
}

func TestTIFFThatLoopsEnds(t *testing.T) {
	file := asTIFF([]*image.Gray{raster.New(2, 2)})
	copy(file[len(file)-4:], file[4:8])
	pictures, err := open(file)
	require.NoError(t, err)
	assert.Len(t, pictures, 1)
}

func TestFileCutAnywhereNeverPanics(t *testing.T) {
	dot := raster.New(3, 3)
	for _, file := range [][]byte{asTIFF([]*image.Gray{dot, dot}), withOrientation(encoded(t, asJPEG, dot), 6), encoded(t, png.Encode, dot)} {
		for end := range file {
			assert.NotPanics(t, func() { _, _ = open(file[:end:end]) })
		}
	}
}
