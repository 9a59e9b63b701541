package e2e

import (
	"encoding/csv"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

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
	assert.Equal(t, whole, parseLines[entry](t, auditor.send("GET", "/v1/audit/export", "").want(200).body))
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
