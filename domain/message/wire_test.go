package message_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain/message"
)

var (
	noon       = time.Date(2030, 1, 1, 12, 0, 0, 1000, time.UTC)
	assignment = message.Assignment{
		Envelope: message.Envelope{
			TaskID: "w.verify", ParentTaskID: "w", SourceAgent: message.Orchestrator, TargetAgent: "a", State: []byte(`{"a":"<\u00e9>"}`),
			Confidence: 0.5, Timestamp: noon, RequiredCapability: "verify", BudgetUSD: 0.05, Lease: message.Lease{Token: "t", Attempt: 2, ExpiresAt: noon},
		},
		Step: "verify", Part: "part", InputSchema: []byte(`{"required":["a"]}`),
	}
)

func encoded(t *testing.T, r message.Report) string {
	body, err := r.Encode()
	require.NoError(t, err)
	return string(body)
}

func TestEveryFieldSurvivesTheWire(t *testing.T) {
	body, err := assignment.Encode()
	require.NoError(t, err)
	got, err := message.DecodeAssignment(body)
	require.NoError(t, err)
	want := assignment
	want.Checksum = message.Checksum(want.State)
	assert.Equal(t, want, got)

	report := assignment.Reply(message.Manual, noon)
	report.Checksum, report.Confidence, report.RetryAt = message.Checksum(report.State), 0.25, noon
	report.Scores, report.Flags, report.Checks = map[string]float64{"business": 1}, []string{"flag"}, []message.Check{{Name: "c", Outcome: message.NotRun}}
	report.Error = &message.Failure{Code: "code", Detail: "detail", Permanent: true}
	report.Manual = &message.Instruction{Text: "do", Draft: &message.Draft{Name: "d.eml", MediaType: "message/rfc822", Content: []byte{0, 255}}}
	back, err := message.DecodeReport([]byte(encoded(t, report)))
	require.NoError(t, err)
	assert.Equal(t, report, back)
}

func TestTheChecksumCoversTheBytesAsSent(t *testing.T) {
	const spaced = `{ "a": 1 }`
	assert.Equal(t, "sha256:efc6fbbe835f02996e070d9b3f37ffc4153f8ed11590fbf555bff7021d271fe9", message.Checksum([]byte(spaced)), "logs and other agents depend on this form")
	body := strings.Replace(encoded(t, assignment.Reply(message.Completed, noon)), `"state_object":{}`, `"state_object":`+spaced, 1)
	report, err := message.DecodeReport([]byte(body))
	require.ErrorIs(t, err, message.ErrChecksum)
	assert.Equal(t, "w.verify", report.TaskID)

	_, err = message.DecodeReport([]byte(strings.Replace(body, report.Checksum, message.Checksum([]byte(spaced)), 1)))
	assert.NoError(t, err)
}

func TestAReportThatBreaksItsSchemaIsUnreadable(t *testing.T) {
	good := encoded(t, assignment.Reply(message.Completed, noon))
	outcome := func(with string) string { return strings.Replace(good, `"outcome":"completed"`, with, 1) }
	for body, names := range map[string]string{
		`[]`: "object", `{`: "EOF", good + "x": "after top-level",
		strings.Replace(good, `"task_id":"w.verify",`, "", 1):                                       "task_id",
		strings.Replace(good, `"confidence_score":0`, `"confidence_score":2`, 1):                    "confidence_score",
		strings.Replace(good, `"state_object":{}`, `"state_object":[]`, 1):                          "state_object",
		strings.Replace(good, `"state_object":{}`, `"state_object":{"a":1,"a":2}`, 1):               "duplicate",
		strings.Replace(good, `{}`, strings.Repeat(`{"a":`, 70)+"1"+strings.Repeat("}", 70), 1):     "nested",
		outcome(`"outcome":"failed"`):                                                               "error",
		outcome(`"outcome":"manual"`):                                                               "manual",
		outcome(`"outcome":"deferred","error":{"code":"c"}`):                                        "retry_at",
		outcome(`"outcome":"completed","flag":[]`):                                                  "flag",
		outcome(`"outcome":"completed","flags":["Ask Sample Ltd"]`):                                 "flags",
		outcome(`"outcome":"completed","flags":["card_4111111111111111"]`):                          "flags",
		outcome(fmt.Sprintf(`"outcome":"completed","x":%q`, strings.Repeat("x", message.MaxBytes))): "larger",
	} {
		_, err := message.DecodeReport([]byte(body))
		require.ErrorIs(t, err, message.ErrUnreadable, "%.300s", body)
		assert.ErrorContains(t, err, names)
	}
}
