package quality

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"

	"github.com/usher-onboarding/usher/domain/document"
)

const (
	prose = "The harbour ferry will stop running in winter, because the landing stage needs repairs. The office expects " +
		"that the work will take three months, and asks travellers to use the bridge until spring. "
	russian = "Паром не будет ходить зимой, потому что причал требует ремонта. Работы займут около трёх месяцев, поэтому пассажиров просят пользоваться мостом. "
)

func TestOrdinaryTextPassesInAnyScript(t *testing.T) {
	for _, text := range []string{
		prose, russian, strings.ToUpper(prose),
		"Čtvrthrst zrn a strč prst skrz krk jsou jazykolamy, které zná v Česku téměř každé dítě ze školy. ",
		"L’ÉTÉ», „Gruß“, NÃO, São Paulo: ce sont des mots où les accents et les guillemets se touchent. ",
		"港の渡し船は桟橋の修理のため、冬の間は運航を止めます。", "由于码头需要维修，渡轮将在冬季停运。", "由於碼頭需要維修，渡輪將在冬季停運。",
		"선착장 수리 때문에 겨울에는 배가 다니지 않습니다. ", "ستتوقف العبارة في فصل الشتاء بسبب الإصلاحات. ", "सर्दियों में नौका सेवा बंद रहेगी। ",
		"Let f(x) = αx² + β for all x ∈ ℝ, so that ∂f/∂x = 2αx holds in the open set U. ",
		"SKU-4711/B  iPhone15  2 pcs  19,00  https://shop.sample.example/?q=a%20b  \uf0b7 in stock\n",
	} {
		plain(document.Page{Text: strings.Repeat(text, 5)}).expect(t, "", "")
	}
}

func TestGarbledTextIsFoundInAnyScript(t *testing.T) {
	latin1 := func(raw string) string {
		decoded, err := charmap.Windows1252.NewDecoder().String(raw)
		require.NoError(t, err)
		return decoded
	}
	windows1251, err := charmap.Windows1251.NewEncoder().String(russian)
	require.NoError(t, err)
	shifted := func(text string, by rune) string {
		return strings.Map(func(r rune) rune { return r + by*rune(count(r != ' ')) }, text)
	}
	random := rand.New(rand.NewPCG(1, 2))
	anyOf := func(first, size rune) string {
		return strings.Map(func(rune) rune { return first + random.Int32N(size) }, prose)
	}
	for name, text := range map[string]string{
		"private use":             shifted(prose, 0xF000),
		"glyph numbers":           strings.Repeat("(cid:36)(cid:72) ", 20),
		"a shifted font":          shifted(prose, 3),
		"a font shifted to signs": shifted(prose, -29),
		"UTF-8 as Latin-1":        latin1("Die Fähre fährt im Frühjahr wieder über den Fluss."),
		"Russian as Latin-1":      latin1(russian),
		"Japanese as Latin-1":     latin1("港の渡し船は桟橋の修理のため、冬の間は運航を止めます。"),
		"Windows-1251 as Latin-1": latin1(windows1251),
		"any Han":                 anyOf(0x4E00, 20000),
		"any Hangul":              anyOf(0xAC00, 11000),
		"mixed alphabets":         strings.NewReplacer("а", "a", "о", "o", "е", "e").Replace(russian),
		"a bad scan":              "Th3 h4rb0ur f|rry w;ll st0p rnnn!ng iN w1nt3r b~cause tHe l@nd|ng st%ge n33ds rcpa;rs ,. Tlic ofF1ce",
	} {
		t.Run(name, func(t *testing.T) {
			plain(document.Page{Text: prose}, document.Page{Text: text}, document.Page{Text: prose}).expect(t, "garbled_text", "page 2")
		})
	}
}

func TestPagesThatWereNotReadSendADocumentToReview(t *testing.T) {
	sound, unread := document.Page{Text: prose}, document.Page{Unread: "tesseract is not installed"}
	plain(sound, document.Page{}, document.Page{Text: "~ ii", OCR: &document.OCR{Confidence: 0.2}}).expect(t, "", "")
	plain(sound, unread, unread).expect(t, "page_unread", "pages 2, 3: tesseract is not installed")
	plain(unread).expect(t, "page_unread", "tesseract is not installed")
	plain(sound, document.Page{Text: prose, OCR: &document.OCR{Confidence: 0.4}}).expect(t, "garbled_ocr", "page 2")
	plain(document.Page{Text: " - \n"}).expect(t, "no_text", "no text")
	plain().expect(t, "no_text", "no text")
}
