package eml

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"image"
	_ "image/gif"  // for the sizes of logos
	_ "image/jpeg" // likewise
	_ "image/png"  // likewise
	"strings"

	"github.com/usher-onboarding/usher/domain/document"
)

// Documents returns the files that the sender meant to send, each once: also those that have no name, that are
// labelled as something else, or that are inside an attached mail or a winmail.dat. It leaves out logos, icons,
// signatures, visiting cards and invitations. A file that Usher cannot read is kept, so that a person learns of it.
func (m Message) Documents() (files []Attachment) {
	seen := map[[sha256.Size]byte]bool{}
	add := func(name string, content []byte, embedded bool) {
		format, _ := document.Sniff(content)
		if sum := sha256.Sum256(content); !seen[sum] && len(bytes.TrimSpace(content)) > 0 && (format != document.Image || !isOrnament(name, content, embedded)) {
			seen[sum] = true
			files = append(files, Attachment{Name: cmp.Or(baseName(name), fmt.Sprintf("attachment-%d", len(files)+1)), Content: content})
		}
	}
	var visit func(*part)
	visit = func(p *part) {
		switch {
		case p.inner != nil:
			p.inner.walk(visit)
		case len(p.children) > 0, p.isBody():
		case bytes.HasPrefix(p.content(), []byte(tnefSignature)):
			for _, file := range unpackTNEF(p.content()) {
				add(file.Name, file.Content, false)
			}
		case isScan(p.content()), !p.isTrimming():
			add(p.name, p.content(), p.disposition != "attachment" && p.header.has("content-id") || p.disposition == "inline")
		}
	}
	if m.root != nil {
		m.root.walk(visit)
	}
	return files
}

// isScan reports whether content is a PDF or an image.
func isScan(content []byte) bool {
	format, _ := document.Sniff(content[:min(len(content), document.PDFHeaderWithin)])
	return format == document.PDF || format == document.Image
}

func baseName(name string) string { return clip(name[strings.LastIndexAny(name, `/\`)+1:], 200) }

var (
	trimmingType = pattern(`signature$|pgp-keys|vcard|calendar|^text/(directory|rfc822-headers|css|x-amp-html|watch-html)|^message/|applefile|svg`)
	// trimmingName includes the pieces of text that Exchange turns into files.
	trimmingName = pattern(`(?i)\.(vcf|ics|p7s|asc|sig|emz|wmz|mso)$|^ATT\d+\.(txt|html?)$`)
	ornamentName = pattern(`(?i)logo|banner|icon|signat|footer|badge|award|linkedin|twitter|facebook|instagram|youtube`)
)

// isTrimming reports whether a part is one that mail programs add by themselves.
func (p *part) isTrimming() bool {
	return trimmingType().MatchString(p.mediaType) || trimmingName().MatchString(p.name) || isCalendar(p.content())
}

// isOrnament judges by size, since a passport is pasted into a mail just as a logo is. No page or card can be read
// from a picture that is small, or that is a narrow strip.
func isOrnament(name string, content []byte, embedded bool) bool {
	const (
		icon, legibleShort, legibleLong, photo = 150, 280, 420, 1000 // pixels
		strip                                  = 3                   // the long side over the short
		smallFile                              = 8 << 10
	)
	size, _, err := image.DecodeConfig(bytes.NewReader(content))
	if err != nil {
		return embedded && len(content) < smallFile
	}
	short, long := min(size.Width, size.Height), max(size.Width, size.Height)
	if named := ornamentName().MatchString(name); long < icon || named && embedded && short < photo {
		return true
	} else if !named && !embedded {
		return false
	}
	return short < legibleShort || long < legibleLong || size.Width > strip*size.Height
}

const tnefSignature = "\x78\x9f\x3e\x22"

// unpackTNEF returns the files in Outlook's winmail.dat, under their short names. After a signature and a key, each
// attribute has a level, an id, a length, its data and a checksum.
func unpackTNEF(data []byte) (files []Attachment) {
	const opening, head, checksum, shortName, content = 6, 9, 2, 0x8010, 0x800f
	var name string
	for data = data[min(len(data), opening):]; len(data) >= head && len(files) < MaxParts; {
		id, size := binary.LittleEndian.Uint16(data[1:]), int64(binary.LittleEndian.Uint32(data[5:]))
		if size > int64(len(data)-head-checksum) {
			break
		}
		switch value := data[head : head+size]; id {
		case shortName:
			name = oneLine(Decode(value[:min(len(value), 1000)], ""))
		case content:
			files, name = append(files, Attachment{Name: name, Content: value}), ""
		}
		data = data[head+size+checksum:]
	}
	return files
}
