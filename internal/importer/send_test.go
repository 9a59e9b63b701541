package importer

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type answer struct {
	status           int
	retryAfter, body string
}

// scripted is a sender whose server gives the answers in turn. Status 0 hangs up.
type scripted struct {
	*Sender
	requests chan string
	pauses   []time.Duration
}

func script(t *testing.T, recordOnly bool, answers ...answer) *scripted {
	s := &scripted{requests: make(chan string, len(answers))}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a := answers[len(s.requests)]
		s.requests <- r.URL.String() + " " + r.Header.Get("Idempotency-Key")
		if a.status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Connection", "close") // or the transport itself tries again
		w.Header().Set("Retry-After", a.retryAfter)
		w.WriteHeader(a.status)
		fmt.Fprint(w, a.body)
	}))
	t.Cleanup(server.Close)
	s.Sender = NewSender(server.URL, "token", recordOnly)
	s.sleep = func(_ context.Context, pause time.Duration) bool {
		s.pauses = append(s.pauses, pause)
		return true
	}
	return s
}

func TestABusyOrRestartingServerIsWaitedOut(t *testing.T) {
	s := script(t, true, answer{429, "7", ""}, answer{503, "", ""}, answer{}, answer{202, "", `{"id":"w1"}`})
	receipt, err := s.Send(t.Context(), Entry{identity: "k"})
	require.NoError(t, err)
	assert.Equal(t, Receipt{Outcome: Accepted, ID: "w1"}, receipt)
	assert.Equal(t, []time.Duration{7 * time.Second, time.Second / 2, time.Second}, s.pauses)
	for range 4 {
		assert.Equal(t, "/v1/onboardings?record_only=true import-k-record", <-s.requests)
	}
}

func TestAnswers(t *testing.T) {
	for given, want := range map[answer]Receipt{
		{422, "", `{"code":"key_reused"}`}:                     {Outcome: Differs},
		{422, "", `{"detail":"sla_tier: unknown"}`}:            {Outcome: Refused, Why: "sla_tier: unknown"},
		{202, "", `{"outcome":"joined","onboarding_id":"w1"}`}: {Outcome: "joined", ID: "w1"},
		{401, "", ""}: {}, {302, "", ""}: {}, {200, "", "<html>"}: {}, {}: {},
	} {
		receipt, err := script(t, false, given).Send(t.Context(), Entry{})
		assert.Equal(t, want, receipt)
		assert.Equal(t, want == Receipt{}, err != nil, "%v", given)
	}
}
