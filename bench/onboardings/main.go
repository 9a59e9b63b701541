// Command onboardings measures whole onboardings in a running sandbox, over HTTP, as a CRM and a subscriber see them.
package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/usher-onboarding/usher/internal/bench/loop"
)

var (
	server   = flag.String("server", "http://127.0.0.1:8080", "a server started with --sandbox on a new data folder")
	inFlight = flag.Int("c", 50, "onboardings in flight")
	duration = flag.Duration("t", 8*time.Second, "how long new ones are started")
	web      = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func call(ctx context.Context, method, path, body, accept string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, *server+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+os.Getenv("USHER_ADMIN_TOKEN"))
	req.Header.Set("Accept", accept)
	res, err := web.Do(req)
	if err == nil && res.StatusCode >= http.StatusMultipleChoices {
		return nil, errors.Join(fmt.Errorf("%s %s: %s (check -server and USHER_ADMIN_TOKEN)", method, path, res.Status), res.Body.Close())
	}
	return res, err
}

func run(ctx context.Context) error {
	sandbox, err := call(ctx, http.MethodGet, "/sandbox/endpoints", "", "") // no live server may be sent these
	if err != nil {
		return err
	}
	_ = sandbox.Body.Close()
	var reading sync.WaitGroup
	defer reading.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	feed, err := call(ctx, http.MethodGet, "/v1/events?type=workflow.ended", "", "text/event-stream")
	if err != nil {
		return err
	}
	defer feed.Body.Close()
	var ends loop.Meeting[string, string]
	reading.Go(func() {
		defer cancel()
		for lines := bufio.NewScanner(feed.Body); lines.Scan(); {
			var event struct {
				Workflow string `json:"workflow_id"`
				Data     struct{ Status string }
			}
			if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); ok && json.Unmarshal(data, &event) == nil {
				ends.Give(event.Workflow, event.Data.Status)
			}
		}
	})
	var number atomic.Int64
	result, err := loop.Measure(ctx, *inFlight, loop.Limit{Duration: *duration}, func(ctx context.Context) error {
		return onboard(ctx, 90_000_000+number.Add(1), &ends)
	}, func(context.Context) error { return nil })
	if result.Peer = "usher-http"; err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}

func onboard(ctx context.Context, number int64, ends *loop.Meeting[string, string]) error {
	res, err := call(ctx, http.MethodPost, "/v1/onboardings", fmt.Sprintf(`{"company": {"name": "Sample %d Ltd", "country": "GB", "registration_number": "%[1]d"},
		"contact": {"name": "Sample Contact", "email": "contact@sample-%[1]d.example"}}`, number), "application/json")
	if err != nil {
		return err
	}
	var started struct{ ID string }
	if err := errors.Join(json.NewDecoder(res.Body).Decode(&started), res.Body.Close()); err != nil {
		return err
	}
	status, err := ends.Take(ctx, started.ID)
	if err == nil && status != "completed" {
		err = fmt.Errorf("onboarding %s ended as %s", started.ID, status)
	}
	return err
}
