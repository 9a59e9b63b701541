package console

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"sync"

	"github.com/usher-onboarding/usher/domain"
)

//go:embed templates assets
var embedded embed.FS

// templates are parsed at the first page, so that no other command of the program pays for them.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(functions).Option("missingkey=zero").ParseFS(embedded, "templates/*.html"))
})

// screen is what a page's template is given.
type screen struct {
	*visit
	Title string
	// Page has a type of its own for each template.
	Page any
}

func (v *visit) show(name, title string, page any) error {
	if v.Complaint != nil {
		return v.render(v.Complaint.Status, name, title, page)
	}
	return v.render(http.StatusOK, name, title, page)
}

// noOverrides drops the two characters that turn the letters behind them around, with which one name passes for another.
var noOverrides = strings.NewReplacer("\u202d", "", "\u202e", "")

// render writes nothing unless the whole page could be made.
func (v *visit) render(status int, name, title string, page any) error {
	var out strings.Builder
	for _, part := range []string{"top", name + ".html", "bottom"} {
		if err := templates().ExecuteTemplate(&out, part, screen{v, title, page}); err != nil {
			return fmt.Errorf("render %s: %w", name, err)
		}
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = noOverrides.WriteString(v.w, out.String()) // the reader has gone
	return nil
}

var assetTypes = map[string]string{"console.css": "text/css; charset=utf-8", "console.js": "text/javascript; charset=utf-8", "icon.svg": "image/svg+xml"}

// assetVersion changes with any asset, so that browsers may keep them for good.
var assetVersion = sync.OnceValue(func() string {
	sum := sha256.New()
	entries, _ := embedded.ReadDir("assets") // they are part of the program
	for _, entry := range entries {
		content, _ := embedded.ReadFile("assets/" + entry.Name())
		sum.Write(content)
	}
	return hex.EncodeToString(sum.Sum(nil)[:6])
})

func assetPath(name string) string { return Root + "/assets/" + name + "?v=" + assetVersion() }

func (v *visit) asset() error {
	name := v.r.PathValue("name")
	content, err := embedded.ReadFile("assets/" + name)
	if err != nil {
		return domain.ErrNotFound
	}
	// During an upgrade, another replica may be asked for this one's version.
	if v.Query("v") == assetVersion() {
		v.w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	v.w.Header().Set("Content-Type", assetTypes[name])
	_, _ = v.w.Write(content)
	return nil
}
