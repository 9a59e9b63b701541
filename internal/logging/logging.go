// Package logging makes a process's log. Log calls name ids and codes, never a client's text. An error can quote
// what another program was sent, so each is scrubbed on its way out.
package logging

import (
	"io"
	"log/slog"
	"regexp"

	"github.com/usher-onboarding/usher/domain/mask"
)

// New returns a logger that writes a line for each entry, as JSON or else as key=value pairs.
func New(w io.Writer, json bool, level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if err, ok := a.Value.Any().(error); ok {
			a.Value = slog.StringValue(scrub(err.Error()))
		} else if a.Key == "error" || a.Key == slog.MessageKey { // a library's whole entry is its message
			a.Value = slog.StringValue(scrub(a.Value.String()))
		}
		return a
	}}
	if json {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

const hidden = "[hidden]"

var (
	// urlPattern catches a URL's scheme and host. Its user, path and query can hold secrets and clients' names.
	urlPattern   = regexp.MustCompile(`(?i)\b((?:https?|postgres(?:ql)?|esdb(?:\+discover)?|imaps?|smtps?)://)(?:[^\s/"]*@)?([^\s/?#"]+)(?:[/?#][^\s"]*)?`)
	mailPattern  = regexp.MustCompile(`[^\s<>()"',;:]+(?:@|%40)[^\s<>()"',;:]+\.[^\s<>()"',;:]+`)
	quotePattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// namePattern is a quotation that names a thing of the operator's, such as a table, a region or a host.
	namePattern = regexp.MustCompile(`^"[a-z][][a-z0-9_.:/+-]*"$`)
	// callerPattern is how net/http names a visitor.
	callerPattern = regexp.MustCompile(`(http2?: [a-zA-Z ]+ (?:serving|from)) \S+:\d+`)
)

func scrub(text string) string {
	text, _ = mask.Text(text)
	text = urlPattern.ReplaceAllString(text, "$1$2")
	text = mailPattern.ReplaceAllString(text, hidden)
	text = callerPattern.ReplaceAllString(text, "$1 "+hidden)
	return quotePattern.ReplaceAllStringFunc(text, func(quoted string) string {
		if namePattern.MatchString(quoted) {
			return quoted
		}
		return hidden
	})
}
