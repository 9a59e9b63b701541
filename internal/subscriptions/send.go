package subscriptions

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/usher-onboarding/usher/internal/guard"
	"github.com/usher-onboarding/usher/internal/subscriptions/wire"
	"github.com/usher-onboarding/usher/projections"
)

// maxReplyBytes of a reply are read, so that its connection can be used again.
const maxReplyBytes = 64 << 10

// cloudEvent is CloudEvents 1.0 in its JSON format, with the extensions sequence and partitionkey.
type cloudEvent struct {
	SpecVersion  string            `json:"specversion"`
	ID           string            `json:"id"`
	Source       string            `json:"source"`
	Type         string            `json:"type"`
	Subject      string            `json:"subject,omitempty"`
	Time         time.Time         `json:"time,omitzero"`
	Sequence     string            `json:"sequence"`
	PartitionKey string            `json:"partitionkey,omitempty"`
	Sandbox      bool              `json:"sandbox,omitzero"`
	ContentType  string            `json:"datacontenttype"`
	Data         projections.Event `json:"data"`
}

// failure is an attempt that must be made again.
type failure struct {
	message string
	// wait is what the subscriber asked for, and gone says that it wants no more.
	wait time.Duration
	gone bool
}

// send makes one attempt. The sealed part is opened for each, so that no retry sends what has been erased since.
func (s *Service) send(ctx context.Context, subscription string, terms wire.Terms, e projections.Event) *failure {
	req, err := s.request(ctx, subscription, terms, e)
	if err != nil {
		return &failure{message: "the event could not be read: " + err.Error()}
	}
	res, err := s.client.Do(req)
	if err != nil {
		return &failure{message: explain(err)}
	}
	_, _ = io.CopyN(io.Discard, res.Body, maxReplyBytes)
	_ = res.Body.Close()
	f := &failure{message: fmt.Sprintf("the subscriber answered %d", res.StatusCode)}
	switch status := res.StatusCode; {
	case status/100 == 2:
		return nil
	case status/100 == 3:
		f.message += ", and redirects are not followed: subscribe with the final address"
	case status == http.StatusGone:
		f.message, f.gone = f.message+", which disables the subscription until it is rewound", true
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
		f.wait = guard.RetryAfter(res.Header)
	}
	return f
}

func (s *Service) request(ctx context.Context, subscription string, terms wire.Terms, e projections.Event) (req *http.Request, err error) {
	id := e.ID
	if e.Unreadable { // its id may be damaged too, and unfit for a header
		id = "unreadable-" + e.Position
	}
	if terms.Personal {
		if e, err = s.cfg.Views.Reveal(ctx, e); err != nil {
			return nil, err
		}
	}
	var body bytes.Buffer
	text := json.NewEncoder(&body)
	text.SetEscapeHTML(false) // a delta's bytes must still match its checksum
	if err := text.Encode(cloudEvent{
		SpecVersion: "1.0", ID: id, Source: "urn:usher:log", Type: e.Type, Subject: laneOf(e), Time: e.Time,
		Sequence: e.Position, PartitionKey: laneOf(e), Sandbox: s.cfg.Sandbox, ContentType: "application/json", Data: e,
	}); err != nil {
		return nil, err
	}
	signer, err := standardwebhooks.NewWebhookRaw(s.secret(subscription))
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signature, err := signer.Sign(id, now, body.Bytes())
	if err != nil {
		return nil, err
	}
	if req, err = http.NewRequestWithContext(ctx, http.MethodPost, terms.URL, &body); err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/cloudevents+json; charset=utf-8")
	req.Header.Set("User-Agent", "Usher")
	req.Header.Set(standardwebhooks.HeaderWebhookID, id)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	req.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return req, nil
}

// explain words a failure to connect, without the address, whose path or query may hold a secret.
func explain(err error) string {
	if private, ok := errors.AsType[*guard.PrivateError](err); ok {
		return private.Error() + ": to send there, add it to the setting subscriptions.allow"
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		if err = failed.Err; failed.Timeout() {
			return "the subscriber did not answer in time"
		}
	}
	return fmt.Sprintf("%.300s", err)
}
