package console

import (
	"errors"
	"net/http"
	"strings"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
)

// complaint is what went wrong, in words for the person at the screen.
type complaint struct {
	Status  int
	Message string
	// Each says of several cases what was wrong with each.
	Each []string
	// Fields holds what is wrong with single fields, by their names in the form.
	Fields map[string]string
}

func (c *complaint) Error() string { return c.Message }

func wrongField(name, message string) *complaint {
	return &complaint{Status: http.StatusUnprocessableEntity, Message: message, Fields: map[string]string{name: message}}
}

func (v *visit) complain(err error) *complaint {
	if c, ok := errors.AsType[*complaint](err); ok {
		return c
	}
	if refusal, ok := errors.AsType[*domain.Refusal](err); ok && !errors.Is(err, domain.ErrErased) {
		if refusal.Field == "" {
			return &complaint{Status: http.StatusConflict, Message: refusalWords(refusal)}
		}
		return wrongField(strings.TrimPrefix(refusal.Field, "application."), refusalWords(refusal))
	}
	switch {
	case errors.Is(err, domain.ErrErased):
		return &complaint{Status: http.StatusGone, Message: "This client has been erased, and its data is gone for good."}
	case errors.Is(err, domain.ErrCorrupt):
		v.Log.Error("a page met a corrupt record", "error", err)
		return &complaint{Status: http.StatusInternalServerError, Message: "A stored record of this cannot be read. Tell whoever runs Usher: " + err.Error()}
	case errors.Is(err, domain.ErrNotFound):
		return &complaint{Status: http.StatusNotFound, Message: "There is nothing at this address. The link may be mistyped or cut short."}
	case errors.Is(err, commands.ErrBacklogFull):
		return &complaint{Status: http.StatusTooManyRequests, Message: "Too much work is waiting, so nothing was stored. Try again in a few minutes."}
	case v.ctx.Err() == nil:
		v.Log.Error("a page failed", "error", err)
	}
	return &complaint{Status: http.StatusServiceUnavailable, Message: "Usher cannot use its storage just now. Try again in a moment."}
}

var failureTitles = map[int]string{http.StatusForbidden: "Not allowed", http.StatusNotFound: "Not found", http.StatusGone: "Erased"}

func (v *visit) fail(err error) {
	c := v.complain(err)
	title, known := failureTitles[c.Status]
	if !known {
		title = "That did not work"
	}
	v.Complaint = nil
	if err := v.render(c.Status, "failure", title, c); err != nil {
		v.Log.Error("a page failed", "error", err)
		http.Error(v.w, c.Message, c.Status)
	}
}
