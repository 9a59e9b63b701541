// Package pages draws what people see before they have signed in, or with no account at all. The pages run no script
// and load nothing.
package pages

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"sync"
)

var (
	//go:embed *.html
	files embed.FS
	//go:embed style.css
	style string

	templates = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(template.FuncMap{
			"style": func() template.CSS { return template.CSS(style) }, //nolint:gosec // it is the embedded file
		}).ParseFS(files, "*.html"))
	})

	styleHash = sha256.Sum256([]byte(style))
	policy    = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleHash[:]) +
		"'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

func write[T any](w http.ResponseWriter, status int, name string, page T) {
	var body bytes.Buffer
	if err := templates().ExecuteTemplate(&body, name, page); err != nil {
		panic(err) // the templates and their types are both fixed
	}
	h := w.Header()
	h.Set("Content-Type", "text/html; charset=utf-8")
	h.Set("Content-Security-Policy", policy)
	// An address here can be a secret. With no-referrer a browser would also hide a form's origin, which sign-in checks.
	h.Set("Referrer-Policy", "same-origin")
	h.Set("X-Robots-Tag", "noindex")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // the reader has gone
}

// Notice is a page that says one thing.
type Notice struct {
	// Brand names whose page it is.
	Brand, Title, Text string
	Link, LinkText     string
}

func (n Notice) Write(w http.ResponseWriter, status int) { write(w, status, "notice.html", n) }

// SignIn offers to use a one-time link.
type SignIn struct{ Name, Role string }

// Brand names whose page it is.
func (SignIn) Brand() string { return "Usher" }

// Title is the page's heading.
func (SignIn) Title() string { return "Sign in to the console" }

func (s SignIn) Write(w http.ResponseWriter) { write(w, http.StatusOK, "sign-in.html", s) }
