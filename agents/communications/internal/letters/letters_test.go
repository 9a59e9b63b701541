package letters

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func load(t *testing.T, files map[string]string) (Library, error) {
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return Load(dir, 1<<20)
}

func render(t *testing.T, l Library, language, name string) Letter {
	d := Sample()
	d.Company = `A<script>"`
	letter, err := l.For(Tag(language)).Render(name, d)
	require.NoError(t, err)
	return letter
}

func TestALanguageOverridesTheTeamWhichOverridesTheBuiltIn(t *testing.T) {
	l, err := load(t, map[string]string{
		"welcome.html": `<h1 title="{{.Company}}">{{.Company}}</h1>{{.Values.none.such}}`, "materials/guide.pdf": "en", "materials/.DS_Store": "x",
		"pt/welcome.txt": "Olá\n\n{{template \"greeting\" .}} {{.Values.product.sign_in_url}}{{.Values.none.such}}", "pt/materials/guia.pdf": "pt",
		"pt_BR/parts.txt": `{{define "greeting"}}Oi{{end}}`, "README.md": "",
	})
	require.NoError(t, err)
	assert.Equal(t, `<h1 title="A&lt;script&gt;&#34;">A&lt;script&gt;&#34;</h1>`, render(t, l, "fr", Welcome).HTML)
	assert.Contains(t, render(t, l, "fr", Welcome).Text, "We are glad")
	assert.Equal(t, []Material{{"guide.pdf", []byte("en")}}, l.For("fr").Materials)

	brazil := render(t, l, "PT-br", Welcome)
	assert.Equal(t, "Oi https://app.vendor.example/sign-in\n", brazil.Text)
	assert.Contains(t, brazil.HTML, "<p>Oi <a href=", "the team's HTML is in another language")
	assert.Equal(t, "guia.pdf", l.For("pt-br").Materials[0].Name)
	assert.Contains(t, render(t, l, "pt-BR", InfoRequest).Text, "Oi\n")
	assert.Contains(t, render(t, l, "pt-PT", Welcome).Text, "Hello")
}

func TestATemplateHoweverItWasSaved(t *testing.T) {
	const clean = "Grüße\n\nEins\nZwei\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for _, text := range []string{
		clean, wide, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		"\n\nSubject: Grüße \n \n\nEins\nZwei", clean + "\n\n\x1a",
	} {
		l, err := load(t, map[string]string{"Welcome.TXT": text})
		require.NoError(t, err)
		got := render(t, l, "", Welcome)
		assert.Equal(t, "Grüße|Eins\nZwei\n", got.Subject+"|"+got.Text)
	}
}

func TestFaultsAreFoundAtTheStart(t *testing.T) {
	for _, c := range [][3]string{
		{"welcom.txt", "A\n\nB", "welcom.txt: a template is named"},
		{"welcome.txt.txt", "A\n\nB", "a template is named"},
		{"german/welcome.txt", "A\n\nB", "after a language"},
		{"de/welcome.txt", "A\n\n{{.Compny}}", "de: template: welcome.txt:3"},
		{"welcome.txt", "A\n\n{{if}}", "welcome.txt:3"},
		{"welcome.txt", "A\nB\n\nC", "subject on its first line"},
		{"welcome.txt", "A\n\n{{.Call.Link}}", "inside {{with}}"},
		{"welcome.txt", "Gr\xfc\xdfe\n\nB", "save it as UTF-8"},
		{"welcome.txt", "\n", "is empty"},
		{"welcome.html", `<a href="{{.Company}}`, "welcome.html"},
		{"materials/film.mp4", strings.Repeat("x", 1<<20+1), "more than 1 MiB"},
	} {
		_, err := load(t, map[string]string{c[0]: c[1]})
		assert.ErrorContains(t, err, c[2])
	}
}
