package pages

import (
	"net/http"
	"net/url"
	"path"
	"strings"
)

// Console is the path of the console's first page.
const Console = "/console"

// InConsole reports whether a path is the console's.
func InConsole(path string) bool { return path == Console || strings.HasPrefix(path, Console+"/") }

// ConsolePage returns an address if it is one of the console's, and otherwise the console's first page.
func ConsolePage(address string) string {
	const maxLength = 1000
	u, err := url.Parse(address)
	if err != nil || len(address) > maxLength || !strings.HasPrefix(address, Console) || strings.Contains(address, `\`) || !InConsole(path.Clean(u.Path)) {
		return Console
	}
	return u.RequestURI()
}

// Origin returns the public address of the service, or if none is set, the one by which the request came.
func Origin(r *http.Request, public string) string {
	switch {
	case public != "":
		return public
	case r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https":
		return "https://" + r.Host
	}
	return "http://" + r.Host
}
