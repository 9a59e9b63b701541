package importer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/mask"
	"github.com/usher-onboarding/usher/internal/sleep"
)

// The outcomes of an application. A mail has those that the server gives it.
const (
	Accepted = "accepted"
	// Differs says that the client was imported before with other details, and that nothing was changed.
	Differs = "already_imported"
	Refused = "refused"
)

const (
	// Senders is how many entries may be under way at once, so that the server commits them in groups.
	Senders = 8

	firstPause, longestPause = 250 * time.Millisecond, 10 * time.Second
	longestRetryAfter        = 10 * time.Minute
	requestTimeout           = 2 * time.Minute
	// maxUnanswered makes about two minutes, in which a server can restart.
	maxUnanswered = 16
	maxReplyBytes = 1 << 20
)

// Receipt is what became of an entry.
type Receipt struct {
	Outcome string `json:"outcome,omitempty"`
	ID      string `json:"id,omitempty"`
	// Why is the cause of a refusal.
	Why string `json:"-"`
}

// Sender posts entries to one server. It may be used concurrently.
type Sender struct {
	url, token string
	recordOnly bool
	client     *http.Client
	// Waiting hears of each pause before it starts.
	Waiting func(why string, pause time.Duration)
	sleep   func(context.Context, time.Duration) bool

	// reached is set once the server has answered. Until then, silence means a wrong address.
	reached atomic.Bool
}

// NewSender returns a sender. With recordOnly, its clients are recorded and not onboarded.
func NewSender(url, token string, recordOnly bool) *Sender {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = Senders
	return &Sender{
		url: strings.TrimRight(url, "/"), token: token, recordOnly: recordOnly, Waiting: func(string, time.Duration) {}, sleep: sleep.For,
		// A redirect would turn the POST into a GET, whose 200 would pass for success.
		client: &http.Client{Transport: transport, Timeout: requestTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}
}

// Close drops the idle connections.
func (s *Sender) Close() { s.client.CloseIdleConnections() }

// reply holds the members of every answer, be it a problem or not.
type reply struct {
	ID           string `json:"id"`
	OnboardingID string `json:"onboarding_id"`
	Outcome      string `json:"outcome"`
	Code         string `json:"code"`
	Detail       string `json:"detail"`
	status       int
	retryAfter   time.Duration
}

// Send posts an entry, and waits for as long as the server asks it to. An error means that no other entry would fare better.
func (s *Sender) Send(ctx context.Context, e Entry) (Receipt, error) {
	switch {
	case e.Error != "":
		return Receipt{Outcome: Refused, Why: e.Error}, nil
	case e.Mail != nil && s.recordOnly:
		return Receipt{Outcome: Refused, Why: "a mail cannot be imported as a record only"}, nil
	}
	for pause, unanswered := firstPause, 0; ; pause = min(2*pause, longestPause) {
		r, err := s.post(ctx, e)
		why := "the server is busy (" + strconv.Itoa(r.status) + ")"
		switch {
		case ctx.Err() != nil:
			return Receipt{}, ctx.Err()
		case err != nil, r.status == http.StatusBadGateway, r.status == http.StatusGatewayTimeout:
			if why, unanswered = "the server does not answer", unanswered+1; unanswered > maxUnanswered || !s.reached.Load() {
				return Receipt{}, fmt.Errorf("%s; check --server: %w", why, cmp.Or(err, fmt.Errorf("status %d", r.status)))
			}
		case r.status != http.StatusTooManyRequests && r.status != http.StatusServiceUnavailable:
			return r.receipt()
		}
		s.Waiting(why, cmp.Or(r.retryAfter, pause))
		s.sleep(ctx, cmp.Or(r.retryAfter, pause))
	}
}

func (s *Sender) post(ctx context.Context, e Entry) (r reply, err error) {
	path, contentType, key := "/v1/onboardings", "application/json", e.row().Key(s.recordOnly && e.Mail == nil)
	if e.Mail != nil {
		path, contentType = "/v1/mail", "message/rfc822"
	} else if s.recordOnly {
		path += "?record_only=true"
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url+path, bytes.NewReader(e.body))
	if err != nil {
		return r, err
	}
	req.Header = http.Header{"Authorization": {"Bearer " + s.token}, "Content-Type": {contentType}, "Idempotency-Key": {key}}
	res, err := s.client.Do(req)
	if err != nil {
		return r, err
	}
	defer res.Body.Close()
	s.reached.Store(true)
	body, err := io.ReadAll(io.LimitReader(res.Body, maxReplyBytes))
	_ = json.Unmarshal(body, &r) // a proxy's answer is no problem document
	r.status, r.retryAfter = res.StatusCode, retryAfter(res.Header.Get("Retry-After"))
	r.Detail, _ = mask.Text(cmp.Or(r.Detail, res.Status))
	return r, err
}

func retryAfter(header string) time.Duration {
	pause := time.Duration(0)
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		pause = time.Duration(seconds) * time.Second
	} else if when, err := http.ParseTime(header); err == nil {
		pause = time.Until(when)
	}
	return min(max(pause, 0), longestRetryAfter)
}

func (r reply) receipt() (Receipt, error) {
	switch r.status {
	case http.StatusOK, http.StatusCreated, http.StatusAccepted:
		if r.ID == "" && r.Outcome == "" {
			return Receipt{}, fmt.Errorf("the server answered %d, but not as Usher does; check --server", r.status)
		}
		return Receipt{Outcome: cmp.Or(r.Outcome, Accepted), ID: cmp.Or(r.ID, r.OnboardingID)}, nil
	case http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusInternalServerError:
		if r.Code == domain.RefusedKeyReused {
			return Receipt{Outcome: Differs}, nil
		}
		return Receipt{Outcome: Refused, Why: r.Detail}, nil
	}
	return Receipt{}, fmt.Errorf("the server answered %d (%s); check --server and the token", r.status, r.Detail)
}
