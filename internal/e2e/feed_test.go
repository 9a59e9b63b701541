package e2e

import (
	"bufio"
	"encoding/base64"
	"encoding/csv"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// followFeed opens the feed as server-sent events, and returns a function that reads the next.
func (c client) followFeed(query, lastEventID string) func() event {
	c.t.Helper()
	res, err := c.request("GET", "/v1/events"+query, "", "Accept", "text/event-stream", "Last-Event-ID", lastEventID)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = res.Body.Close() })
	require.Equal(c.t, 200, res.StatusCode)
	lines := bufio.NewScanner(res.Body)
	return func() event {
		for {
			require.True(c.t, lines.Scan(), "the stream ended: %v", lines.Err())
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				return parse[event](c.t, data)
			}
		}
	}
}

func TestTheFeedFiltersAndGuardsPersonalData(t *testing.T) {
	t.Parallel()
	s := serve(t)
	submitter, auditor := s.as(s.newToken("crm", "--role", "submitter")), s.as(s.newToken("auditor", "--role", "auditor"))
	type feedPage struct {
		page[event]
		Position string
	}
	start := get[feedPage](submitter, "/v1/events?after=now")
	require.Empty(t, start.Items)
	ended := submitter.followFeed("?type=workflow.ended", start.Position)
	ids := applyAll(t, 0, 2, s)
	assert.ElementsMatch(t, ids, []string{ended().Workflow, ended().Workflow})

	query := "/v1/events?type=workflow.started,workflow.ended&workflow=" + ids[1]
	one := get[feedPage](submitter, query+"&after="+start.Position)
	assert.Equal(t, []string{"workflow.started", "workflow.ended"}, each(one.Items, func(e event) string { return e.Type }))
	assert.Empty(t, one.Next)
	assert.Empty(t, get[feedPage](submitter, query+"&after="+one.Position).Items)
	assert.Equal(t, "type", submitter.send("GET", "/v1/events?type=workflow.end", "").problem(422).field())

	assert.NotContains(t, auditor.send("GET", query, "").want(200).body, "Sample Contact")
	query += "&personal=true"
	assert.Contains(t, auditor.send("GET", query, "").want(200).body, "Sample Contact")
	submitter.send("GET", query, "").problem(403)
	submitter.send("GET", query, "", "Accept", "text/event-stream").problem(403)

	const password = "open sesame"
	doc := s.awaitDocument(s.send("POST", "/v1/documents?name=bill.html", invoicePage("120.00", ""), "Usher-Password", password).accepted())
	for _, path := range []string{"/v1/events?personal=true&workflow=" + doc.ID, "/v1/documents/" + doc.ID + "/events"} {
		body := auditor.send("GET", path, "").want(200).body
		assert.Contains(t, body, "bill.html")
		assert.NotContains(t, body, base64.StdEncoding.EncodeToString([]byte(password)))
	}

	s.send("POST", "/v1/clients/"+s.onboarding(ids[1]).ClientID+"/erase", `{"reason": "asked by Sample Contact"}`).want(200)
	erased := auditor.send("GET", query, "").want(200).body
	assert.NotContains(t, erased, "Sample Contact")
	assert.Equal(t, 1, strings.Count(erased, `"erased":true`), "only the start has a sealed part")
}

func TestAnAuditorFiltersAndExportsTheAuditLog(t *testing.T) {
	t.Parallel()
	s := serve(t)
	ana, auditor := s.as(s.newToken("Ana Sample", "--role", "reviewer")), s.as(s.newToken("auditor", "--role", "auditor"))
	submitter := s.as(s.newToken("crm", "--role", "submitter"))
	id := s.sendForm("/v1/onboardings", "application", application(dissolved), "bill.html", invoicePage("120.00", "")).accepted()
	review := s.awaitReview(id, "low_confidence")
	const reason = `=1+1, said "Zoë"`
	ana.send("POST", "/v1/reviews/"+review.ID+"/decision", fmt.Sprintf(`{"decision": "reject", "reason": %q}`, reason)).want(200)
	s.awaitStatus(id, "rejected")

	doc := "/v1/documents/" + list[document](s.client, "/v1/documents")[0].ID
	for _, path := range []string{doc, doc, doc + "/events", doc + "/file"} {
		auditor.send("GET", path, "").want(200)
	}
	submitter.send("GET", doc, "").want(200) // it is shown only the status
	audit := func(query string) []entry { return list[entry](auditor, "/v1/audit?"+query) }
	assert.Empty(t, audit("decision=READ_FILE&onboarding="+id))
	readings := audit("decision=read_file&family=true&order=newest&onboarding=" + id)
	require.NotEmpty(t, readings)
	want := []string{"auditor original_downloaded", "auditor contents_viewed"}
	if len(readings) == 3 && readings[1].Time.Hour() != readings[2].Time.Hour() {
		want = append(want, want[1])
	}
	assert.Equal(t, want, each(readings, func(e entry) string { return e.Actor + " " + e.Reason }))
	ana.send("GET", "/console"+strings.TrimPrefix(doc, "/v1"), "").want(200)
	assert.Contains(t, each(audit("decision=READ_FILE&person=Ana+Sample"), reasonOf), "contents_viewed")

	rejections := audit("person=Ana+Sample&decision=reject&task=" + review.ID)
	require.Equal(t, []string{reason}, each(rejections, reasonOf))
	at, whole := rejections[0].Time, audit("")
	assert.Equal(t, where(whole, func(e entry) bool { return e.Agent == "intake-001" }), audit("agent=intake-001&limit=2"))
	assert.Equal(t, where(whole, func(e entry) bool { return e.Time.Before(at) }), audit("to="+at.In(time.FixedZone("", 7200)).Format(time.RFC3339Nano)))
	assert.Contains(t, audit("from="+at.Format(time.DateOnly)+"&to="+at.Format(time.DateOnly)), rejections[0])
	assert.Equal(t, "from", auditor.send("GET", "/v1/audit/export?from=yesterday", "").problem(422).field())

	submitter.send("GET", "/v1/audit/export", "").problem(403)
	lines := strings.Split(strings.TrimSpace(auditor.send("GET", "/v1/audit/export", "").want(200).body), "\n")
	assert.Equal(t, whole, each(lines, func(line string) entry { return parse[entry](t, line) }))
	exportedReason := func() string {
		file := auditor.send("GET", "/v1/audit/export?format=csv&decision=REJECT&person="+url.QueryEscape("Ana Sample"), "").want(200)
		assert.Equal(t, "text/csv; charset=utf-8", file.header.Get("Content-Type"))
		rows, err := csv.NewReader(strings.NewReader(file.body)).ReadAll()
		require.NoError(t, err)
		require.Len(t, rows, 2)
		return rows[1][6]
	}
	assert.Equal(t, "'"+reason, exportedReason())
	s.send("POST", "/v1/clients/"+s.onboarding(id).ClientID+"/erase", `{"reason": "asked for"}`).want(200)
	assert.Equal(t, "erased", exportedReason())
}
