package pages

import (
	"net/http"
	"time"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

// Client is the page behind a client's link.
type Client struct {
	onboarding.Needs
	Brand, Action string
	Until         time.Time
	MaxMB         int
	// Sent says that an answer has just been taken.
	Sent bool
	// Answer is what was typed, when the page comes back with a problem.
	Answer, AnswerError, FilesError, Failure string
}

// Wanted reports whether anything is asked of the client.
func (c Client) Wanted() bool { return c.Asked || len(c.Missing) > 0 }

// Title is the page's heading.
func (c Client) Title() string {
	if c.Wanted() {
		return "We need a little more from you"
	}
	return "We are looking at your application"
}

// MissingNames names the missing documents.
func (c Client) MissingNames() (names []string) {
	for _, kind := range c.Missing {
		names = append(names, onboarding.DocumentName(kind))
	}
	return names
}

func (c Client) Write(w http.ResponseWriter, status int) { write(w, status, "client.html", c) }
