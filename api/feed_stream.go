package api

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/usher-onboarding/usher/api/internal/download"
	"github.com/usher-onboarding/usher/projections"
)

const (
	// keepAlive keeps proxies from closing a quiet stream.
	keepAlive = 15 * time.Second
	// bookmarkEvery is how often a reader is told how far the log has been read, while its filter lets nothing through.
	bookmarkEvery = time.Second
	// chunkBytes bounds what is held for a reader who has fallen behind.
	chunkBytes = 64 << 10
)

// streamFeed serves the feed as server-sent events. A reader who stops reading is dropped, and resumes from its Last-Event-ID.
func (s *server) streamFeed(ctx context.Context, in *readFeed) (*huma.StreamResponse, error) {
	after, err := s.Views.FeedPosition(ctx, cmp.Or(in.LastEventID, in.After))
	return &huma.StreamResponse{Body: func(c huma.Context) {
		_, w := humachi.Unwrap(c)
		s.stream(c.Context(), w, in, after)
	}}, err
}

func wantsStream(accept string) bool { return strings.Contains(accept, "text/event-stream") }

func (s *server) stream(ctx context.Context, w http.ResponseWriter, in *readFeed, after string) {
	ctx, cancel := s.hold(ctx)
	var follower sync.WaitGroup
	defer follower.Wait()
	defer cancel()
	chunks := make(chan []byte)
	follower.Go(func() {
		defer cancel()
		err := s.follow(ctx, in, after, func(chunk []byte) error {
			select {
			case chunks <- chunk:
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
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the events back
	control := http.NewResponseController(w)
	// The first id lets a reader who began at the end resume without a gap, even if it has had no event.
	for chunk := fmt.Appendf(nil, ": connected\n%s\n", bookmark(after)); ; {
		if _, err := download.Pace(w, chunk); err != nil || control.Flush() != nil {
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

// bookmark moves a reader's Last-Event-ID. With no data after it, it is no event.
func bookmark(position string) string {
	if position == "" {
		return ""
	}
	return "id: " + position + "\n"
}

// follow hands send the stream's text, in chunks that end where an event does.
func (s *server) follow(ctx context.Context, in *readFeed, after string, send func([]byte) error) error {
	var told time.Time
	return s.Views.FollowFeed(ctx, in.filter(), after, func(events []projections.Event, position string) (err error) {
		if len(events) == 0 && time.Since(told) < bookmarkEvery {
			return nil
		}
		if told = time.Now(); len(events) == 0 {
			return send([]byte(bookmark(position) + "\n"))
		}
		chunk := new(bytes.Buffer)
		for i, e := range events {
			if in.Personal {
				if e, err = s.Views.Reveal(ctx, e); err != nil {
					return err
				}
			}
			chunk.WriteString(bookmark(e.Position) + "data: ")
			if err := encode(chunk, e); err != nil {
				return err
			}
			if chunk.WriteByte('\n'); chunk.Len() >= chunkBytes || i == len(events)-1 {
				if err := send(chunk.Bytes()); err != nil {
					return err
				}
				chunk = new(bytes.Buffer)
			}
		}
		return nil
	})
}
