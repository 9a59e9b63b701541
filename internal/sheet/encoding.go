package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Encoding returns the encoding that has a name, such as windows-1250.
func Encoding(name string) (encoding.Encoding, error) {
	if name = strings.ToLower(name); name == "cp850" {
		return charmap.CodePage850, nil
	}
	e, err := htmlindex.Get(name)
	if err != nil {
		return nil, errors.New("it is not a known encoding, such as utf-8, windows-1250 or shift_jis")
	}
	return e, nil
}

// Text returns a function that gives a file's text from its start, in UTF-8. A byte order mark overrules the named
// encoding, which may be empty. If the file is not Unicode and none was named, guess names the one that was chosen.
func Text(file *io.SectionReader, named string) (open func() io.Reader, guess string, err error) {
	whole := func() io.Reader { return io.NewSectionReader(file, 0, file.Size()) }
	head, _ := bufio.NewReader(whole()).Peek(1 << 10) // an error comes again when the text is read
	zeros := bytes.Count(head, []byte{0})
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe\x00\x00")), bytes.HasPrefix(head, []byte("\x00\x00\xfe\xff")):
		return nil, "", errors.New("the file is in UTF-32; save it as UTF-8")
	case named != "":
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")), zeros > len(head)/4:
		if named = "utf-16le"; bytes.IndexByte(head, 0)%2 == 0 {
			named = "utf-16be"
		}
	default:
		if guess, err = guessEncoding(whole()); err != nil {
			return nil, "", err
		}
		if named = guess; guess == "" {
			named = "utf-8"
		}
	}
	e, err := Encoding(named)
	return func() io.Reader { return transform.NewReader(whole(), textunicode.BOMOverride(e.NewDecoder())) }, guess, err
}

// legacyEncodings are those in which spreadsheets save CSV. The earlier one wins a tie.
var legacyEncodings = []string{
	"windows-1252", "windows-1250", "windows-1251", "windows-1254", "macintosh", "cp850", "windows-1253", "shift_jis", "gbk",
}

// guessEncoding returns "" for UTF-8. Statistical detectors are trained on prose, and fail on a short list of names.
func guessEncoding(r io.Reader) (string, error) {
	const sampleBytes = 64 << 10
	var (
		sample               []byte
		good, bad, firstLine int
	)
	in := bufio.NewReader(r)
	for line, high := 1, false; ; {
		c, size, err := in.ReadRune()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", err
		}
		switch {
		case size > 1:
			good++
		case c == utf8.RuneError:
			if bad++; bad == 1 {
				firstLine = line
			}
		case c == '\n':
			line++
		}
		// The sample is the words that hold a byte outside ASCII.
		if len(sample) < sampleBytes {
			_ = in.UnreadRune() // one was just read
			raw, _ := in.Peek(size)
			sample, high = append(sample, raw...), high || c >= utf8.RuneSelf
			_, _ = in.Discard(size)
			if c < '@' {
				if !high {
					sample = sample[:bytes.LastIndexFunc(sample[:len(sample)-1], func(r rune) bool { return r < '@' })+1]
				}
				high = false
			}
		}
	}
	switch {
	case bad == 0:
		return "", nil
	case good >= bad:
		return "", fmt.Errorf("the file is UTF-8 but for line %d, which is damaged or in another encoding; save it again as UTF-8", firstLine)
	}
	faults := map[string]int{}
	for _, name := range legacyEncodings {
		e, _ := Encoding(name)
		text, _ := e.NewDecoder().Bytes(sample) // what cannot be decoded counts as a fault
		faults[name] = countOddWords(string(text))
	}
	return slices.MinFunc(legacyEncodings, func(a, b string) int { return faults[a] - faults[b] }), nil
}

// alphabets holds the letters that each European language adds to ASCII.
var alphabets = strings.Fields("äöüßé àâæçéèêëîïôœùûüÿ áéíñóúüºª áàâãçéêíóôõúºª àèéìíòóùúïüç æøåé åäöéšž áðéíóúýþæö õäöüšž " +
	"ąćęłńóśźż áčďéěíňóřšťúůýž áäčďéíĺľňóôŕšťúýž áéíóöőúüű ăâîşţ čćđšž çğıiöşüâ")

// countOddWords counts the words that no language would write.
func countOddWords(text string) (n int) {
	apart := func(r rune) bool {
		return r < utf8.RuneSelf && !unicode.IsLetter(r) || strings.ContainsRune("\u00a0\u3000’–—€£°«»“”„®™№、。・（）", r)
	}
	for word := range strings.FieldsFuncSeq(text, apart) {
		if isOdd(word) {
			n++
		}
	}
	return n
}

func isOdd(word string) bool {
	var added []rune
	previous := ' '
	for _, r := range word {
		if unicode.IsLower(previous) && unicode.IsUpper(r) && max(previous, r) >= utf8.RuneSelf || r >= '｡' {
			return true
		}
		if previous = r; r >= utf8.RuneSelf {
			added = append(added, unicode.ToLower(r))
		}
	}
	all := func(is func(rune) bool) bool { return !slices.ContainsFunc(added, func(r rune) bool { return !is(r) }) }
	if len(added) > 2 && len(added) == utf8.RuneCountInString(word) || len(added) == 2 && len(word) == 6 {
		return !all(func(r rune) bool { return 'а' <= r && r <= 'я' || strings.ContainsRune("ёєіїґ", r) }) &&
			!all(func(r rune) bool { return unicode.Is(unicode.Greek, r) }) &&
			!all(func(r rune) bool { return r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) })
	}
	return !slices.ContainsFunc(alphabets, func(alphabet string) bool {
		return all(func(r rune) bool { return strings.ContainsRune(alphabet, r) })
	})
}
