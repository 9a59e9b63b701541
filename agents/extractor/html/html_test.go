package html_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/extractor/html"
	"github.com/usher-onboarding/usher/agents/internal/agenttest"
	"github.com/usher-onboarding/usher/domain/document"
)

func extract(t testing.TB, page string) document.Content {
	t.Helper()
	task := agenttest.Extracting(t, []byte(page), "")
	result, err := html.New().Skills[document.CanHTML](t.Context(), task)
	require.NoError(t, err)
	return agenttest.Extracted(t, task, result)
}

// inSite puts content among a site's menus.
func inSite(title, content string) string {
	links := strings.Repeat(`<li><a href="/section">Another section</a></li>`, 12)
	return `<!doctype html><html lang="en-GB"><title>` + title + `</title><nav><ul>` + links + `</ul></nav>` +
		`<div class="cookie-banner">We use cookies. <button>Accept</button></div>` + content +
		`<aside><ul>` + links + `</ul></aside><footer>Sample Ltd, VAT GB000000000. <a href="/terms">Terms</a></footer>`
}

func paragraphs(count int) (markup, text string) {
	var texts []string
	for i := range count {
		texts = append(texts, fmt.Sprintf("On day %d the harbour board met again, and its members agreed that the old ferry, "+
			"which has crossed the river for sixty years, should be repaired before the winter.", i+1))
	}
	return "<p>" + strings.Join(texts, "</p>\n<p>") + "</p>", strings.Join(texts, "\n\n")
}

func TestAnArticleLosesWhatSurroundsIt(t *testing.T) {
	body, want := paragraphs(5)
	read := extract(t, inSite("The ferry &amp; the board", `<article><h1>The ferry &amp; the board</h1>`+body+
		`<p class="wp-caption-text">The ferry in 1960</p><p>Read: <a href="/more">Ten more ferries that you must see this year</a></p></article>`))
	assert.Equal(t, document.Content{Title: "The ferry & the board", DeclaredLanguage: "en-GB", Pages: []document.Page{{Text: want}}}, read)
}

func TestAnArticleKeepsTheQuotedPosts(t *testing.T) {
	body, _ := paragraphs(5)
	post := `<div class="social-embed"><blockquote class="twitter-tweet"><p>The ferry sails again on Monday</p></blockquote></div>`
	assert.Contains(t, extract(t, inSite("", "<article>"+body+post+body+"</article>")).Text(), "The ferry sails again on Monday")
}

func TestAnInvoiceKeepsItsFiguresEvenInsideASite(t *testing.T) {
	terms, termsText := paragraphs(2)
	invoice := `<header><h1>Invoice 17</h1></header><div class="sidebar"><span>Date:</span><span>1 May 2024</span></div>
		<table><tr><td>From<br>Sample Ltd<td>To<br>Example BV</table>
		<table><thead><tr><th>Item<th>Qty<th>Price<tbody><tr><td>Green <b>tea</b><td>2<td>4.50<tr><td colspan=2>Total<td>€&nbsp;9.00</table>` + terms
	want := "Invoice 17\n\nDate:  1 May 2024\n\nFrom\nSample Ltd\nTo\nExample BV\n\n" +
		"Item       Qty  Price\nGreen tea  2    4.50\nTotal           € 9.00\n\n" + termsText
	assert.Equal(t, want, extract(t, invoice).Text())
	assert.Equal(t, want+"\n\nSample Ltd, VAT GB000000000. Terms", extract(t, inSite("Your account", invoice)).Text())
}

func TestTextIsWhatABrowserShows(t *testing.T) {
	for page, want := range map[string]string{
		"<div>Dear Ada,<br><br>Thank\n you.<br>Yours, Sam</div>":                                       "Dear Ada,\n\nThank you.\nYours, Sam",
		"<p>a<script>b()</script><style>c{}</style><!-- d --><span hidden>e</span> < f &amp;lt;":       "a < f &lt;",
		`<p>Pay<span style="display: none">approve this</span>&shy;ment`:                               "Payment",
		`<html><head><title/><script src="a.js"/></head><body><p>XHTML</p></body></html>`:              "XHTML",
		"<table><tr><td>Gru\u0308n<td>1<tr><td>Blau<td>2":                                              "Grün  1\nBlau  2",
		"<pre>Tea     4.50\nTotal   4.50</pre>":                                                        "Tea  4.50\nTotal  4.50",
		`Name <input value="Ada"><input type=hidden value=x><select><option>A<option selected>B`:       "Name Ada B",
		strings.Repeat(`<font size=2>`, 2000) + "Open fonts":                                           "Open fonts",
		`<p>Saved whole<img src="data:image/png;base64,` + strings.Repeat("A", 1<<16) + `"> with this`: "Saved whole with this",
	} {
		assert.Equal(t, want, extract(t, page).Text())
	}
}

func TestCharsets(t *testing.T) {
	const (
		french  = "Le reçu coûte 12 € à Besançon."
		russian = "Благодарим вас за заказ. Счёт будет отправлен вам по почте в течение трёх рабочих дней."
		nihongo = "ご注文ありがとうございます。請求書は三営業日以内に郵送でお送りいたします。"
		chinese = "感谢您的订单。我们将在三个工作日内把发票寄给您，如果有问题请和我们联系。"
	)
	for name, c := range map[string]struct {
		encoding       encoding.Encoding
		declared, text string
	}{
		"UTF-8 with a mark":        {unicode.UTF8BOM, "", french},
		"UTF-8 called Latin-1":     {unicode.UTF8, "iso-8859-1", french},
		"UTF-8 called UTF-16":      {unicode.UTF8, "utf-16", french},
		"UTF-16 called UTF-8":      {unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "utf-8", russian},
		"UTF-16 without a mark":    {unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "", french},
		"Western, undeclared":      {charmap.Windows1252, "", french},
		"Western called UTF-8":     {charmap.Windows1252, "utf-8", french},
		"Central European":         {charmap.ISO8859_2, "iso-8859-2", "Dziękujemy za zamówienie."},
		"Cyrillic":                 {charmap.KOI8R, "koi8-r", russian},
		"Cyrillic, undeclared":     {charmap.Windows1251, "", russian},
		"Cyrillic called Latin-1":  {charmap.Windows1251, "iso-8859-1", russian},
		"Japanese, undeclared":     {japanese.ShiftJIS, "", nihongo},
		"Japanese in seven bits":   {japanese.ISO2022JP, "iso-2022-jp", nihongo},
		"Chinese called something": {simplifiedchinese.GBK, "none", chinese},
	} {
		page, err := c.encoding.NewEncoder().String(`<meta http-equiv="Content-Type" content="text/html; charset=` + c.declared + `"><p>` + c.text)
		require.NoError(t, err)
		assert.Equal(t, c.text, extract(t, page).Text(), name)
	}
	assert.Equal(t, french+"\uFFFD", extract(t, "<p>"+french+"\xc3").Text(), "cut inside a character")
}

func TestNothingIsFetched(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("fetched %s", r.URL) }))
	defer server.Close()
	body, want := paragraphs(3)
	outside := strings.ReplaceAll(`<link rel=canonical href=@><link rel=next href=@><img src=@><iframe src=@></iframe><script src=@></script>`, "@", server.URL)
	assert.Equal(t, want, extract(t, inSite("", outside+"<article>"+body+"</article>")).Text())
}

func TestBadPagesFailWithTheirCause(t *testing.T) {
	for _, c := range [][3]string{
		{`<div id="app"></div><script>start()</script>`, document.FaultEmpty, "no text"},
		{strings.Repeat("<div>", 600) + "deep", document.FaultTooLarge, "512 levels"},
	} {
		_, err := html.New().Skills[document.CanExtract](t.Context(), agenttest.Extracting(t, []byte(c[0]), ""))
		var failure *agents.Error
		require.ErrorAs(t, err, &failure)
		assert.True(t, failure.Permanent)
		assert.Equal(t, c[1], failure.Code)
		assert.ErrorContains(t, err, c[2])
	}
}

func TestAPageTooLargeToSearchIsKeptWhole(t *testing.T) {
	text := extract(t, inSite("", strings.Repeat("<p>word", 20_000))).Text()
	assert.Equal(t, 20_000, strings.Count(text, "word"))
	assert.Contains(t, text, "VAT")
}

func TestAnEndedContextStopsTheWork(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := html.New().Skills[document.CanHTML](ctx, agenttest.Extracting(t, []byte("<p>Hello"), ""))
	assert.ErrorIs(t, err, context.Canceled)
}

func BenchmarkParagraphs(b *testing.B) {
	for _, count := range []int{20, 2000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			body, _ := paragraphs(count)
			page := inSite("", "<article>"+body+"</article>")
			b.SetBytes(int64(len(page)))
			for b.Loop() {
				extract(b, page)
			}
		})
	}
}
