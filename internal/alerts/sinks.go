package alerts

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"github.com/usher-onboarding/usher/internal/guard"
)

// AsJSON returns a sink that hands each alert to send, with its JSON.
func AsJSON(send func(ctx context.Context, a Alert, body []byte) error) Sink {
	return func(ctx context.Context, a Alert) error {
		body, err := json.Marshal(a)
		if err != nil {
			return err
		}
		return send(ctx, a, body)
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
	calls := guard.New("alerts", guard.Limits{})
	return AsJSON(func(ctx context.Context, _ Alert, body []byte) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
		if err != nil {
			return err
		}
		req.Header.Set("Content-Type", "application/json")
		reply, err := calls.HTTP(req)
		if err == nil && reply.Status >= http.StatusMultipleChoices {
			return fmt.Errorf("the webhook answered %d: check alerts.webhook_url", reply.Status)
		}
		return err
	}), nil
}

// CheckWebhook connects to a webhook's host, and posts nothing. No error shows the address's path, which is often secret.
func CheckWebhook(ctx context.Context, address string) error {
	u, err := url.Parse(address)
	if err != nil {
		return errors.New("alerts.webhook_url is not an address")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodHead, u.Scheme+"://"+u.Host, nil)
	if err == nil {
		_, err = guard.New("alerts", guard.Limits{}).HTTP(req)
	}
	if failure, unreached := errors.AsType[*net.OpError](err); unreached {
		return fmt.Errorf("%s cannot be reached: check alerts.webhook_url (%w)", u.Host, failure)
	}
	return nil
}
