package e2e

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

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
	ended := submitter.follow("?type=workflow.ended", start.Position)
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

func TestEventStreamResumesFromLastEventID(t *testing.T) {
	t.Parallel()
	s := serve(t)
	var heard []event
	hearUntil := func(next func() event, kind string) {
		for heard = append(heard, next()); heard[len(heard)-1].Type != kind; {
			heard = append(heard, next())
		}
	}
	next := s.follow("", "")
	s.apply(application(active))
	hearUntil(next, "task.completed")
	s.crash()
	hearUntil(s.follow("", heard[len(heard)-1].Position), "workflow.ended")

	assert.Equal(t, list[event](s.client, "/v1/events?limit=7")[:len(heard)], heard)
	s.send("GET", "/v1/events", "", "Accept", "text/event-stream", "Last-Event-ID", "yesterday").problem(422)
}
