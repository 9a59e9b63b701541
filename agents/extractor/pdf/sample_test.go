package pdf

import (
	"bytes"
	"compress/zlib"
	"crypto/md5"
	"crypto/rc4"
	"fmt"
	"image"
	"strings"
)

// sample builds a PDF. Object 1 is the catalog, 2 the list of pages and 3 the font /F, which is Courier: each
// character is 0.6 of its size wide.
type sample struct {
	objects          []string
	pages            []string
	catalog, trailer string
	// key, if set, encrypts streams.
	key []byte
}

func newSample() *sample {
	return &sample{objects: []string{"", "", "<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>"}}
}

// of returns a PDF with a page for each content stream.
func of(contents ...string) []byte {
	s := newSample()
	for _, content := range contents {
		s.page(content, "", "")
	}
	return s.bytes()
}

// at draws text in 10 points.
func at(x, y float64, text string) string {
	return fmt.Sprintf("BT /F 10 Tf %g %g Td (%s) Tj ET\n", x, y, text)
}

// shape is a page that shows something and has no text.
const shape = "100 100 200 200 re f\n"

func (s *sample) add(object string) string {
	s.objects = append(s.objects, object)
	return fmt.Sprintf(" %d 0 R", len(s.objects))
}

func (s *sample) stream(dictionary, data string) string {
	raw := []byte(data)
	if s.key != nil {
		number := len(s.objects) + 1
		key := md5.Sum(append(bytes.Clone(s.key), byte(number), byte(number>>8), 0, 0, 0))
		raw = crypt(key[:10], raw)
	}
	return s.add(fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", dictionary, len(raw), raw))
}

func (s *sample) page(content, resources, more string) {
	if !strings.Contains(more, "MediaBox") {
		more += "/MediaBox[0 0 595 842]"
	}
	if !strings.Contains(resources, "/Font") {
		resources += "/Font<</F 3 0 R>>"
	}
	s.pages = append(s.pages, s.add(fmt.Sprintf("<</Type/Page/Parent 2 0 R/Contents%s/Resources<<%s>>%s>>", s.stream("", content), resources, more)))
}

// mapped returns resources whose font /F gives the characters, in turn, for the codes from A onwards.
func (s *sample) mapped(characters string) string {
	var pairs []string
	for i, r := range []rune(characters) {
		pairs = append(pairs, fmt.Sprintf("<%02X> <%04X>", 'A'+i, r))
	}
	cmap := s.stream("", fmt.Sprintf("begincmap 1 begincodespacerange <00> <FF> endcodespacerange %d beginbfchar %s endbfchar endcmap",
		len(pairs), strings.Join(pairs, " ")))
	return "/Font<</F" + s.add("<</Type/Font/Subtype/Type1/BaseFont/Courier/ToUnicode"+cmap+">>") + ">>"
}

// scan adds a page that a picture fills, with content on top.
func (s *sample) scan(picture *image.Gray, content string) {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write(picture.Pix)
	_ = w.Close()
	object := s.stream(fmt.Sprintf("/Subtype/Image/Width %d/Height %d/ColorSpace/DeviceGray/BitsPerComponent 8/Filter/FlateDecode",
		picture.Rect.Dx(), picture.Rect.Dy()), packed.String())
	s.page("q 300 0 0 100 0 0 cm /I Do Q\n"+content, "/XObject<</I"+object+">>", "/MediaBox[0 0 300 100]")
}

// lock encrypts what is added later with 40-bit RC4, as revision 2 of the standard security handler lays down.
func (s *sample) lock(password string) {
	const padding = "\x28\xbf\x4e\x5e\x4e\x75\x8a\x41\x64\x00\x4e\x56\xff\xfa\x01\x08\x2e\x2e\x00\xb6\xd0\x68\x3e\x80\x2f\x0c\xa9\xfe\x64\x53\x69\x7a"
	const id = "0123456789abcdef"
	user := (password + padding)[:32]
	ownerKey := md5.Sum([]byte(("owner" + padding)[:32]))
	owner := crypt(ownerKey[:5], []byte(user))
	key := md5.Sum([]byte(user + string(owner) + "\xfc\xff\xff\xff" + id))
	s.key = key[:5]
	s.trailer = fmt.Sprintf("/ID[(%s)(%s)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<%x>/U<%x>>>", id, id, owner, crypt(s.key, []byte(padding)))
}

func crypt(key, data []byte) []byte {
	cipher, _ := rc4.NewCipher(key)
	out := make([]byte, len(data))
	cipher.XORKeyStream(out, data)
	return out
}

func (s *sample) bytes() []byte {
	s.objects[0] = "<</Type/Catalog/Pages 2 0 R" + s.catalog + ">>"
	s.objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(s.pages), strings.Join(s.pages, ""))
	out := []byte("%PDF-1.7\n")
	table := fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(s.objects)+1)
	for i, object := range s.objects {
		table = fmt.Appendf(table, "%010d 00000 n \n", len(out))
		out = fmt.Appendf(out, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(out, "%strailer\n<</Size %d/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF\n", table, len(s.objects)+1, s.trailer, len(out))
}
