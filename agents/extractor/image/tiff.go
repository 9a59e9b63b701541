package image

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"

	"golang.org/x/image/tiff"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/raster"
	"github.com/usher-onboarding/usher/domain/document"
)

// The TIFF tags that matter before decoding.
const (
	tagSubfile         = 254
	tagWidth           = 256
	tagHeight          = 257
	tagBitsPerSample   = 258
	tagCompression     = 259
	tagFillOrder       = 266
	tagOrientation     = 274
	tagSamplesPerPixel = 277
	tagRowsPerStrip    = 278
	tagXResolution     = 282
	tagYResolution     = 283
	tagPlanes          = 284
)

const (
	tiffHeaderBytes = 8
	tiffEntryBytes  = 12
	// maxTags is far more than any writer puts on a page.
	maxTags = 1000
	// thumbnailOrMask are the bits of tagSubfile that mark a picture which is no page.
	thumbnailOrMask = 1 | 4
)

var errDirectory = errors.New("its list of pages is broken")

// tiffPage is one page of a TIFF.
type tiffPage struct {
	file []byte
	// index counts every picture in the file, thumbnails too.
	index int
	// offset is where the page's directory starts.
	offset uint32
	// pixelHeight is a pixel's height over its width: about 2 in a fax of standard quality.
	pixelHeight float64
}

func byteOrder(file []byte) binary.ByteOrder {
	if file[0] == 'M' {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

func tiffPages(file []byte) ([]picture, error) {
	if len(file) < tiffHeaderBytes {
		return nil, damaged(io.ErrUnexpectedEOF)
	}
	var pictures []picture
	seen := map[uint32]bool{}
	for offset := byteOrder(file).Uint32(file[4:]); offset != 0 && !seen[offset]; {
		tags, next, err := directory(file, offset)
		if err != nil {
			return nil, damaged(err)
		}
		if len(seen) == 0 && next == 0 || tags[tagSubfile]&thumbnailOrMask == 0 {
			pictures = append(pictures, tiffPicture(&tiffPage{file: file, index: len(seen), offset: offset}, tags))
		}
		if len(pictures) > document.MaxPages || len(seen) > 3*document.MaxPages {
			return nil, agents.Permanent(document.FaultTooLarge,
				fmt.Errorf("the file has more than the limit of %d pages: split it", document.MaxPages))
		}
		seen[offset], offset = true, next
	}
	if len(pictures) == 0 {
		return nil, damaged(errDirectory)
	}
	return pictures, nil
}

func tiffPicture(page *tiffPage, tags map[uint16]uint32) picture {
	page.pixelHeight = float64(max(1, tags[tagXResolution])) / float64(max(1, tags[tagYResolution]))
	sampleBytes, samples := float64(max(8, tags[tagBitsPerSample]))/8, float64(max(1, tags[tagSamplesPerPixel]))
	size := sampleBytes
	if samples > 1 {
		size *= max(4, samples)
	}
	// Beside the picture, the decoder holds one strip, in a buffer that grows by doubling.
	strip := 1.0
	if rows := tags[tagRowsPerStrip]; rows > 0 && rows < tags[tagHeight] {
		strip = float64(rows) / float64(tags[tagHeight])
	}
	size += 2 * strip * samples * float64(max(1, tags[tagBitsPerSample])) / 8
	return picture{
		width: int(tags[tagWidth]), height: int(tags[tagHeight]), bytesPerPixel: size, orientation: tags[tagOrientation], tiff: page,
		decode: func() (image.Image, error) {
			// The decoder ignores these two tags, and would return noise.
			fax := tags[tagCompression] == 3 || tags[tagCompression] == 4
			if tags[tagFillOrder] == 2 && !fax || tags[tagPlanes] == 2 && samples > 1 {
				return nil, tiff.UnsupportedError("reversed bits or separate colour planes")
			}
			return tiff.Decode(io.NewSectionReader(page, 0, int64(len(page.file))))
		},
	}
}

// ReadAt shows the file as if this page were its first, which is the only one that the decoder reads.
func (p *tiffPage) ReadAt(into []byte, at int64) (int, error) {
	n, err := bytes.NewReader(p.file).ReadAt(into, at)
	if at >= 0 && at < tiffHeaderBytes {
		header := [tiffHeaderBytes]byte(p.file)
		byteOrder(p.file).PutUint32(header[4:], p.offset)
		copy(into, header[at:])
	}
	return n, err
}

func (p *tiffPage) withSquarePixels(g *image.Gray) *image.Gray {
	if stretch := max(p.pixelHeight, 1/p.pixelHeight); stretch < 1.2 || stretch > 4.5 {
		return g
	}
	return raster.Stretch(g, max(1, 1/p.pixelHeight), max(1, p.pixelHeight))
}

// directory returns the first value of each numeric tag, rounded down, and the offset of the next directory.
func directory(file []byte, offset uint32) (tags map[uint16]uint32, next uint32, err error) {
	order := byteOrder(file)
	from := func(at uint32) []byte { return file[min(int64(at), int64(len(file))):] }
	entries := from(offset)
	if len(entries) < 2 {
		return nil, 0, errDirectory
	}
	count, entries := int(order.Uint16(entries)), entries[2:]
	if count > maxTags || len(entries) < count*tiffEntryBytes+4 {
		return nil, 0, errDirectory
	}
	tags = map[uint16]uint32{}
	for range count {
		tag, kind, values, value := order.Uint16(entries), order.Uint16(entries[2:]), order.Uint32(entries[4:]), entries[8:]
		entries = entries[tiffEntryBytes:]
		const byteKind, shortKind, longKind, rationalKind = 1, 3, 4, 5
		size := map[uint16]int64{byteKind: 1, shortKind: 2, longKind: 4, rationalKind: 8}[kind]
		if size*int64(values) > 4 {
			value = from(order.Uint32(value))
		}
		if _, repeated := tags[tag]; repeated || int64(len(value)) < size {
			continue
		}
		switch kind {
		case byteKind:
			tags[tag] = uint32(value[0])
		case shortKind:
			tags[tag] = uint32(order.Uint16(value))
		case longKind:
			tags[tag] = order.Uint32(value)
		case rationalKind:
			tags[tag] = order.Uint32(value) / max(1, order.Uint32(value[4:]))
		}
	}
	return tags, order.Uint32(entries), nil
}

// exifOrientation reads EXIF data, which has the form of a TIFF. It returns 0 where that is broken or silent.
func exifOrientation(exif []byte) uint32 {
	if len(exif) < tiffHeaderBytes {
		return 0
	}
	tags, _, _ := directory(exif, byteOrder(exif).Uint32(exif[4:]))
	return tags[tagOrientation]
}
