package image

import (
	"bytes"
	"encoding/binary"
)

// The JPEG markers that matter before decoding.
const (
	markerBaseline    = 0xc0
	markerExtended    = 0xc1
	markerProgressive = 0xc2
	markerScan        = 0xda
	markerEXIF        = 0xe1
)

// jpegFacts reads from a JPEG's segments how much memory its decoding takes, and how it is to be turned.
func jpegFacts(data []byte) (bytesPerPixel float64, orientation uint32) {
	bytesPerPixel = 24 // the worst case, unless a frame header says better
	for rest := data[2:]; len(rest) >= 4; {
		marker, end := rest[1], 2+int(binary.BigEndian.Uint16(rest[2:]))
		if rest[0] != 0xff || marker == 0xff || marker == 0 || marker >= 0xd0 && marker <= 0xd7 {
			rest = rest[1:] // padding, or a marker without a segment
			continue
		}
		if marker == markerScan || end < 4 || end > len(rest) {
			break
		}
		switch segment := rest[4:end]; marker {
		case markerBaseline, markerExtended, markerProgressive:
			bytesPerPixel = frameBytesPerPixel(segment, marker == markerProgressive)
		case markerEXIF:
			if exif, ok := bytes.CutPrefix(segment, []byte("Exif\x00\x00")); ok && orientation == 0 {
				orientation = exifOrientation(exif)
			}
		}
		rest = rest[end:]
	}
	return bytesPerPixel, orientation
}

func frameBytesPerPixel(frame []byte, progressive bool) float64 {
	samples, densest, components := 0, 1, 0
	for at := 7; at < len(frame); at += 3 {
		n := int(frame[at]>>4) * int(frame[at]&15)
		samples, densest, components = samples+n, max(densest, n), components+1
	}
	size := float64(samples) / float64(densest)
	if progressive {
		size *= 5 // every coefficient is kept, in 32 bits, until the last scan
	}
	if components == 4 || components == 3 && frame[6] == 'R' {
		size += 4 // CMYK and RGB are converted into a second picture
	}
	return size
}
