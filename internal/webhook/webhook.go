// Package webhook posts JSON to an address from the settings. No error shows the address or the reply, either of which
// can hold a secret.
package webhook

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/usher-onboarding/usher/internal/guard"
)

// Poster returns a function that posts to the address. Its errors name the service, or the setting that holds the address.
func Poster(service, address, setting string) func(ctx context.Context, body []byte) error {
	calls := guard.New(service, guard.Limits{})
	return func(ctx context.Context, body []byte) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
		if err != nil {
			return fmt.Errorf("check %s", setting)
		}
		req.Header.Set("Content-Type", "application/json")
		reply, err := calls.HTTP(req)
		if err == nil && reply.Status >= http.StatusMultipleChoices {
			return fmt.Errorf("the answer was %d: check %s", reply.Status, setting)
		}
		return err
	}
}

// Reach connects to the host of an address, and posts nothing.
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
	reply, err := guard.New("webhook", guard.Limits{}).HTTP(req)
	if err != nil && reply.Status == 0 {
		return fmt.Errorf("%s cannot be reached: check %s (%w)", u.Host, setting, err)
	}
	return nil
}
