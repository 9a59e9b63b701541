package projections

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/internal/sqldb"
	"github.com/usher-onboarding/usher/internal/testservice"
)

const okta = "Can our staff sign in through Okta?"

func (r *rig) noted(kind memory.Kind, note memory.Note) domain.Event {
	return domain.ClientNoted{Kind: string(kind), Sealed: domain.Sealed{Delta: must(json.Marshal(note))(r)}}
}

func (r *rig) note(id domain.WorkflowID, kind memory.Kind, texts ...string) {
	r.append(domain.ClientID("c-"+id).Stream(), id, pluck(texts, func(text string) domain.Event { return r.noted(kind, memory.Note{Text: text}) })...)
}

func (r *rig) result(task domain.TaskID, delta string) {
	r.append(task.Stream(), task.Workflow(), domain.TaskCompleted{Sealed: domain.Sealed{Delta: []byte(delta)}})
}

func (r *rig) search(v *Views, client domain.ClientID, query string) []string {
	r.wait(v)
	return pluck(must(v.Search(r.Context(), client, query, Paging{}))(r).Items, func(i Interaction) string { return i.Text })
}

func (r *rig) relevant(v *Views, texts ...string) [][]string {
	return pluck(must(v.Relevant(r.Context(), "c-w1", texts))(r), func(found []memory.Interaction) []string {
		return pluck(found, func(i memory.Interaction) string { return i.Text })
	})
}

func (r *rig) embedAll(v *Views) {
	r.wait(v)
	for n := embedBatch; n == embedBatch; {
		n = must(v.embedSome(r.Context()))(r)
	}
}

func (r *rig) needVectors(v *Views) {
	if v.vectors == nil {
		lacksPgvector(r, v.noVectors)
	}
}

func lacksPgvector(t testing.TB, err error) {
	testservice.Missing(t, fmt.Sprintf("%v: run `micromamba create -p .tools/services -c conda-forge postgresql pgvector`", err))
}

func testInteractions(r *rig) {
	v := r.running(slog.NewTextHandler(r, nil))
	a := company("Quillon Ltd", "GB", "", "a@quillon.example")
	a.Notes = "First thoughts"
	r.applies("w1", a)
	r.correct("w1", `{"company":{"name":"Quillon plc"}}`)
	r.correct("w1", `{"notes":"Second thoughts"}`)
	for _, task := range []domain.TaskID{"w1.x", "w1.y"} { // the second repeats the first
		r.result(task, `{"documents":{"files":[{"id":"w1--d1","name":"lease.pdf","summary":"A lease"}]},`+
			`"communications":{"gone":null,"count":2,"kickoff":{"uid":"1"},"welcome":{"message_id":"m1","subject":"Welcome","text":"Hello"}}}`)
	}
	r.append(domain.ClientID("c-w1").Stream(), "w1",
		r.noted(memory.MailIn, memory.Note{From: "a@quillon.example", Subject: "Parking", Text: "Thanks"}),
		r.noted(memory.CalendarAnswer, memory.Note{Answer: "declined"}))
	r.note("w1", memory.StaffNote, "Called", "Called", "a\x00b")
	r.wait(v)
	list := func(kind memory.Kind) []Interaction {
		return all(r, 3, func(ctx context.Context, p Paging) (Page[Interaction], error) {
			return v.Interactions(ctx, "c-w1", kind, p)
		})
	}
	live := list("")
	require.Equal(r, []string{
		"application||First thoughts", "application||Second thoughts", "document|lease.pdf|A lease", "mail_out|Welcome|Hello",
		"mail_in|Parking|Thanks", "calendar_answer||declined", "note||Called", "note||Called", "note||a\uFFFDb",
	}, pluck(live, func(i Interaction) string { return fmt.Sprint(i.Kind, "|", i.Subject, "|", i.Text) }))
	require.Equal(r, "a@quillon.example", list(memory.MailIn)[0].From)
	require.Equal(r, []string{"Thanks"}, r.search(v, "c-w1", "parking"))
	require.NoError(r, v.Rebuild(r.Context(), nil))
	require.Equal(r, live, list(""))
	for _, id := range []domain.ClientID{"", "c-w2"} {
		_, err := v.Interactions(r.Context(), id, "", Paging{})
		require.ErrorIs(r, err, domain.ErrNotFound)
		_, err = v.Search(r.Context(), id, "parking", Paging{})
		require.ErrorIs(r, err, domain.ErrNotFound)
	}
}

func testSearch(r *rig) {
	const scanners = "Do the warehouse scanners work?"
	v := r.running(slog.NewTextHandler(r, nil))
	r.start("w1", "One Ltd")
	r.start("w2", "Two Ltd")
	r.note("w1", memory.MailIn, "Please send invoices to our accounts team", okta, scanners)
	var crowd []string
	for i := range 70 {
		crowd = append(crowd, fmt.Sprint("SSO warehose scaners ", i))
	}
	r.note("w2", memory.MailIn, crowd...)
	require.Equal(r, []string{okta}, r.search(v, "c-w1", "has this client asked about SSO before?"), "another client's better matches change nothing")
	require.Empty(r, r.search(v, "c-w1", "giraffe"))
	require.Equal(r, []string{okta}, r.search(v, "c-w1", "'okta\x00\xff' & (*:% $1"))
	r.start("w3", "Three Ltd")
	r.note("w3", memory.MailIn, okta)
	r.note("w3", memory.MailOut, "SSO: about SSO")
	require.Equal(r, []string{okta, "SSO: about SSO"}, r.search(v, "c-w3", "SSO"), "the question comes before our answer")
	paged := all(r, 30, func(ctx context.Context, p Paging) (Page[Interaction], error) {
		return v.Search(ctx, "c-w2", "okta", p)
	})
	require.ElementsMatch(r, crowd, pluck(paged, func(i Interaction) string { return i.Text }))
	for query, after := range map[string]string{"?": "", "sso": "-1"} {
		_, err := v.Search(r.Context(), "c-w1", query, Paging{After: after})
		require.ErrorAs(r, err, new(*domain.Refusal))
	}

	r.needVectors(v)
	r.embedAll(v)
	require.Equal(r, []string{scanners}, r.search(v, "c-w1", "warehose scaners"), "only its vector finds a misspelt word")
	must(v.db.Writer.ExecContext(r.Context(), "DELETE FROM interactions WHERE client_id <> 'c-w1'"))(r)
	require.Equal(r, []string{"c-w1"}, must(sqldb.Read(r.Context(), v.db, sqldb.One[string], "SELECT DISTINCT client_id FROM vectors"))(r))
}

func testRelevant(r *rig) {
	v := r.running(slog.NewTextHandler(r, nil), WithMemory(MemoryConfig{Glossary: map[string][]string{"payroll": {"pay slips"}}}))
	r.start("w1", "One Ltd")
	r.start("w2", "Two Ltd")
	r.result("w1.x", `{"documents":{"files":[{"id":"d","summary":"An invoice"}]},"communications":{"welcome":{"text":"About billing"}}}`)
	r.note("w2", memory.MailIn, "About billing")
	r.note("w1", memory.MailIn, okta, "Thanks\n> About billing", "Our data is small")
	r.note("w1", memory.StaffNote, "Asked for pay slips")
	require.Equal(r, [][]string{{okta}, nil, nil, {"Asked for pay slips"}, nil}, r.relevant(v, "single sign-on", "billing", "data migration", "payroll", ""))
}

// embeddingServer knows that hounds are dogs. Its vectors are as long as the model's name.
type embeddingServer struct {
	*httptest.Server
	texts atomic.Int64
	down  atomic.Bool
}

func newEmbeddingServer(t testing.TB) *embeddingServer {
	s := &embeddingServer{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var body struct {
			Model string
			Input []string
		}
		assert.Equal(t, "/v1/embeddings", req.URL.Path)
		assert.NoError(t, json.NewDecoder(req.Body).Decode(&body))
		if s.texts.Add(int64(len(body.Input))); s.down.Load() {
			http.Error(w, "down", http.StatusBadGateway)
			return
		}
		data := pluck(body.Input, func(text string) map[string][]float32 {
			vector := make([]float32, len(body.Model))
			if vector[0] = 1; strings.Contains(text, "dog") || strings.Contains(text, "hound") {
				vector[0], vector[1] = 0, 1
			}
			return map[string][]float32{"embedding": vector}
		})
		assert.NoError(t, json.NewEncoder(w).Encode(map[string][]map[string][]float32{"data": data}))
	}))
	t.Cleanup(s.Close)
	return s
}

func testEmbeddingServer(r *rig) {
	const hounds = "We keep hounds"
	server := newEmbeddingServer(r)
	open := func(model string, topics float64) *Views {
		return r.running(slog.NewTextHandler(r, nil), WithMemory(MemoryConfig{Embeddings: EmbeddingsConfig{URL: server.URL + "/v1/", Model: model, TopicSimilarity: topics}}))
	}
	v := open("mid", 0)
	r.needVectors(v)
	r.start("w1", "One Ltd")
	r.note("w1", memory.MailIn, hounds, okta)
	require.Equal(r, [][]string{{okta}, nil}, r.relevant(v, "SSO", "dogs"))
	require.NoError(r, v.Rebuild(r.Context(), nil))
	require.Zero(r, server.texts.Load(), "neither the views nor an onboarding calls the model")

	for _, model := range []string{"mid", "another", "zenith"} {
		v, before := open(model, 0.9), server.texts.Load()
		r.embedAll(v)
		r.embedAll(v)
		require.EqualValues(r, 2, server.texts.Load()-before, "each text is sent once to each model")
		require.Equal(r, []string{model, model}, must(sqldb.Read(r.Context(), v.db, sqldb.One[string], "SELECT model FROM vectors"))(r))
		require.Equal(r, []string{hounds}, r.search(v, "c-w1", "dogs"))
		require.Equal(r, [][]string{{hounds}}, r.relevant(v, "dogs"))
	}

	server.down.Store(true)
	v, before := open("zenith", 0.9), server.texts.Load()
	r.note("w1", memory.MailIn, "The hound needs SAML")
	require.Len(r, r.search(v, "c-w1", "SSO"), 2)
	require.Len(r, r.relevant(v, "SSO")[0], 2)
	require.EqualValues(r, 1, server.texts.Load()-before, "after one failure, callers do without the server")
	_, err := v.embedSome(r.Context())
	require.ErrorContains(r, err, "502")
	server.down.Store(false)
	require.Equal(r, 1, must(v.embedSome(r.Context()))(r))
}

// A user who may not create extensions stands for a server that lacks this one.
func testWithoutPgvector(t *testing.T, server *testservice.Postgres) {
	database := server.NewDatabase(t)
	admin := opened(t, func() (*sqldb.DB, error) { return sqldb.OpenPostgres(t.Context(), database, sqldb.Log) })
	must(admin.Writer.ExecContext(t.Context(), "CREATE USER plain PASSWORD 'sample'; GRANT ALL ON SCHEMA public TO plain"))(t)
	plain := must(url.Parse(database))(t)
	plain.User = url.UserPassword("plain", "sample")
	r := newRig(t, newPostgres(t, database))
	r.views = newPostgres(t, plain.String()).views
	v := r.running(slog.NewTextHandler(r, nil))
	require.Nil(t, v.vectors)
	r.start("w1", "One Ltd")
	r.note("w1", memory.MailIn, okta, "Do the warehouse scanners work?")
	require.Equal(t, []string{okta}, r.search(v, "c-w1", "SSO"))
	require.Empty(t, r.search(v, "c-w1", "warehose scaners"))
	require.NoError(t, v.Rebuild(t.Context(), nil))

	if _, err := admin.Writer.ExecContext(t.Context(), "CREATE EXTENSION vector"); err != nil {
		lacksPgvector(t, err)
	}
	require.Len(t, r.search(r.running(slog.NewTextHandler(r, nil)), "c-w1", "warehose scaners"), 1, "it is used from the next start")
}

func TestMemorySettingsAreChecked(t *testing.T) {
	for setting, e := range map[string]EmbeddingsConfig{
		"url": {URL: "localhost:11434", Model: "m"}, "model": {URL: "http://127.0.0.1:1"}, "min_similarity": {MinSimilarity: 30},
		"topic_similarity": {TopicSimilarity: -1}, "api_key": {URL: "http://127.0.0.1:1", Model: "m", APIKey: "a\nb"},
	} {
		require.ErrorContains(t, MemoryConfig{Embeddings: e}.Check(), "memory.embeddings."+setting+" must")
	}
}
