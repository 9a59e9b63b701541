package provisioning

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/internal/guard"
)

// maxQuotedBytes is how much of a refusal's body an error repeats.
const maxQuotedBytes = 300

// reply is an answer that the guard let through: anything but an outage or a rate limit.
type reply struct {
	guard.Reply
	from *service
	url  *url.URL
	// token is the OAuth token that the call carried, if any.
	method, token string
}

// err returns nil for a success, and otherwise an error with advice.
func (r reply) err() error {
	if r.Status/100 == 2 {
		return nil
	}
	s := r.from
	answer := fmt.Sprintf("%s answered %s with %d %q", s.name, r.method, r.Status, r.quote())
	switch {
	case r.Status == http.StatusConflict, r.Status == http.StatusLocked, r.Status == http.StatusTooEarly:
		return agents.Fail(s.name+"_busy", fmt.Errorf("%s: another change may be under way, or the name is another's", answer))
	case r.Status == http.StatusUnauthorized, r.Status == http.StatusForbidden:
		return agents.Permanent(s.name+"_unauthorized", fmt.Errorf("%s: check %s.%s and its rights, then retry", answer, s.setting, s.credential))
	case r.Status < http.StatusBadRequest, r.Status == http.StatusNotFound, r.Status == http.StatusMethodNotAllowed:
		return agents.Permanent(s.name+"_bad_url", fmt.Errorf("%s: check %s.url, then retry", answer, s.setting))
	}
	return agents.Permanent(s.name+"_refused", fmt.Errorf("%s: mend what it names and retry, or do the step by hand", answer))
}

// errUnlessGone is err for a call that may find its resource gone.
func (r reply) errUnlessGone() error {
	if r.gone() {
		return nil
	}
	return r.err()
}

func (r reply) gone() bool { return r.Status == http.StatusNotFound || r.Status == http.StatusGone }

// quote returns the start of the body, without the credentials that some services echo.
func (r reply) quote() string {
	text := r.from.secrets.Hide(string(r.Body), r.token)
	return strings.TrimSpace(text[:min(len(text), maxQuotedBytes)])
}

// unexpected is the error for a success that is not an answer, such as a sign-in page or an empty object.
func (r reply) unexpected(lacks string) error {
	s := r.from
	return agents.Fail(s.name+"_bad_reply",
		fmt.Errorf("%s answered %s with a body that has no %s, %q: check %s", s.name, r.method, lacks, r.quote(), s.setting))
}
