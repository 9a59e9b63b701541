package api

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/usher-onboarding/usher/projections"
)

const (
	feedPath = "/v1/events"
	// keepAlive keeps proxies from closing a quiet stream.
	keepAlive = 15 * time.Second
	// writeTimeout drops a reader that has stopped reading. It resumes from its Last-Event-ID.
	writeTimeout = 30 * time.Second
)

// streamEvents serves the feed as server-sent events to those who ask for them.
func (s *server) streamEvents(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || r.URL.Path != feedPath || !strings.Contains(r.Header.Get("Accept"), "text/event-stream") {
			next.ServeHTTP(w, r)
			return
		}
		after := cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after"))
		if _, err := s.Views.Feed(r.Context(), projections.Paging{After: after, Limit: 1}); err != nil {
			writeProblem(w, s.problemFor(r.Context(), err))
			return
		}
		s.stream(w, r, after)
	})
}

func (s *server) stream(w http.ResponseWriter, r *http.Request, after string) {
	ctx, cancel := s.hold(r.Context())
	var follower sync.WaitGroup
	defer follower.Wait()
	defer cancel()
	chunks := make(chan []byte)
	follower.Go(func() {
		defer cancel()
		err := s.Views.FollowFeed(ctx, after, func(events []projections.Event) error {
			var chunk bytes.Buffer
			for _, e := range events {
				fmt.Fprintf(&chunk, "id: %s\ndata: ", e.Position)
				if err := encode(&chunk, e); err != nil {
					return err
				}
				chunk.WriteByte('\n')
			}
			select {
			case chunks <- chunk.Bytes():
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
		if ctx.Err() == nil {
			s.Log.Error("an event stream ended", "error", err)
		}
	})
	w.Header().Set("Content-Type", "text/event-stream")
	control := http.NewResponseController(w)
	for chunk := []byte(": connected\n\n"); ; {
		_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
		if _, err := w.Write(chunk); err != nil || control.Flush() != nil {
			return
		}
		select {
		case chunk = <-chunks:
		case <-time.After(keepAlive):
			chunk = []byte(": waiting\n\n")
		case <-ctx.Done():
			return
		}
	}
}
