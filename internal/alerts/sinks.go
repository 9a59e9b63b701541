package alerts

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/usher-onboarding/usher/internal/guard"
	"github.com/usher-onboarding/usher/internal/webhook"
)

// AsJSON returns a sink that hands each alert to send, with its JSON.
func AsJSON(send func(ctx context.Context, a Alert, body []byte) error) Sink {
	return func(ctx context.Context, a Alert) error {
		return send(ctx, a, []byte(a.json()))
	}
}

// Webhook returns the sink that posts to an address, or nil if the address is empty.
func Webhook(address string) (Sink, error) {
	if address == "" {
		return nil, nil
	}
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("alerts.webhook_url must start with http:// or https://")
	}
	post := webhook.Poster("the alert webhook", address, "alerts.webhook_url")
	return AsJSON(func(ctx context.Context, _ Alert, body []byte) error { return post(ctx, body) }), nil
}

// Reach connects to the host of a sink's address, and posts nothing. No error shows the path, which is often secret.
func Reach(ctx context.Context, address, setting string) error {
	u, err := url.Parse(address)
	if err != nil {
		return fmt.Errorf("%s is not an address", setting)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodHead, u.Scheme+"://"+u.Host, nil)
	if err != nil {
		return fmt.Errorf("%s is not an address", setting)
	}
	// Any answer will do, even a failure's: the host owes nothing to this path.
	reply, err := guard.New("alerts", guard.Limits{}).HTTP(req)
	if err != nil && reply.Status == 0 {
		return fmt.Errorf("%s cannot be reached: check %s (%w)", u.Host, setting, err)
	}
	return nil
}
