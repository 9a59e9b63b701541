package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type clientRecord struct {
	ID, Name, Status string
	Company          struct{ Name string }
	Links            []struct {
		Client string `json:"client_id"`
		To     string `json:"linked_to"`
	}
}

type duplicateReview struct {
	Client     clientRecord
	Duplicates []struct {
		Reasons []string
		Client  clientRecord
	}
}

type interaction struct{ ID, Kind, Text string }

func (c client) search(id, query string) []interaction {
	return get[page[interaction]](c, "/v1/clients/"+id+"/search?q="+url.QueryEscape(query)).Items
}

func TestDuplicatesAreReviewedAndHistoryIsSearched(t *testing.T) {
	t.Parallel()
	const okta = "Can our staff sign in through Okta?"
	s := serve(t, set(`USHER_MEMORY_GLOSSARY={payroll: [pay slips]}`))

	t.Run("of two at the same instant exactly the later is reviewed", func(t *testing.T) {
		c, ids := s.in(t), make([]string, 2)
		var sent sync.WaitGroup
		for i := range ids {
			sent.Go(func() {
				r, err := c.try("POST", "/v1/onboardings", application(active))
				assert.NoError(t, err)
				ids[i] = r.accepted()
			})
		}
		sent.Wait()
		pair := each(ids, func(id string) onboarding {
			return c.until(id, "a verdict", func(o onboarding) bool { return o.Status != "running" })
		})
		if pair[0].Status != "completed" {
			slices.Reverse(pair)
		}
		require.Equal(t, []string{"completed", "needs_review"}, each(pair, func(o onboarding) string { return o.Status }))
		earlier, later := pair[0].ClientID, pair[1].ClientID
		open := c.awaitReview(pair[1].ID, "possible_duplicate")
		for _, path := range []string{"/v1/reviews", "/v1/reviews?onboarding=" + pair[1].ID} {
			shown := list[duplicateReview](c, path)[0]
			require.Equal(t, []string{later, earlier}, []string{shown.Client.ID, shown.Duplicates[0].Client.ID})
			require.Equal(t, "Sample 90000001 Ltd", shown.Duplicates[0].Client.Company.Name)
			require.Contains(t, shown.Duplicates[0].Reasons, "same_registration_number")
		}
		c.send("POST", "/v1/reviews/"+open.ID+"/decision", fmt.Sprintf(`{"decision": "reject", "reason": "sent twice", "link_to": %q}`, earlier)).want(http.StatusOK)
		for _, id := range []string{earlier, later} {
			links := get[clientRecord](c, "/v1/clients/"+id).Links
			require.Len(t, links, 1)
			require.Equal(t, []string{later, earlier}, []string{links[0].Client, links[0].To})
		}
	})

	t.Run("history", func(t *testing.T) {
		c := s.in(t)
		id := c.awaitStatus(c.apply(application(active+1, fmt.Sprintf(`"notes": %q`, okta))), "completed").ClientID
		other := c.onboarding(c.apply(application(active + 2))).ClientID
		notes := "/v1/clients/" + id + "/notes"
		for range 2 {
			c.send("POST", notes, `{"text": "Wants pay slips. Card 4111 1111 1111 1111"}`, "Idempotency-Key", "call-1").want(http.StatusCreated)
		}
		c.send("POST", notes, `{"text": " "}`).problem(http.StatusUnprocessableEntity)
		c.send("POST", "/v1/clients/nobody/notes", `{"text": "x"}`).problem(http.StatusNotFound)
		c.send("GET", "/v1/clients/nobody/search?q=x", "").problem(http.StatusNotFound)
		for _, query := range []string{"", "?q=", "?q=%20"} {
			c.send("GET", "/v1/clients/"+id+"/search"+query, "").problem(http.StatusUnprocessableEntity)
		}
		require.Equal(t, okta, c.search(id, "has this client asked about SSO before?")[0].Text)
		require.Empty(t, c.search(other, "Okta"))
		found := c.search(id, "payroll")
		require.Len(t, found, 1)
		require.NotContains(t, found[0].Text, "4111 1111 1111 1111")
		kinds := each(list[interaction](c, "/v1/clients/"+id+"/interactions"), func(i interaction) string { return i.Kind })
		require.Equal(t, []string{"application", "mail_out", "note"}, slices.Compact(kinds))
	})
}

func TestMemoryWithASilentEmbeddingServer(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		_, _ = io.Copy(io.Discard, r.Body) // only then is the caller's going noticed
		<-r.Context().Done()
	}))
	t.Cleanup(silent.Close)
	s := serve(t, set("USHER_MEMORY_EMBEDDINGS_URL="+silent.URL, "USHER_MEMORY_EMBEDDINGS_MODEL=sample", "USHER_MEMORY_EMBEDDINGS_TIMEOUT=1h"))
	s.apply(application(active, `"notes": "Hello"`))
	await(t, "a call that is never answered", func() bool { return calls.Load() > 0 })
	id := s.awaitStatus(s.apply(application(active+1, `"notes": "We use Okta"`)), "completed").ClientID
	require.EqualValues(t, 1, calls.Load(), "no onboarding calls the model")
	require.Equal(t, "We use Okta", s.search(id, "SSO")[0].Text)

	s.process.kill()
	before := calls.Load()
	s.mustRun("replay", "--all")
	s.mustRun("projections", "rebuild")
	require.Equal(t, before, calls.Load())
}
