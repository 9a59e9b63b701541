package message

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxBytes is the size of the largest message.
const MaxBytes = 4 << 20

var (
	// ErrUnreadable is wrapped by the error for a message that is not JSON or breaks its schema.
	ErrUnreadable = errors.New("unreadable message")
	// ErrChecksum comes with a message that was read, but whose state does not match its checksum.
	ErrChecksum = errors.New("state_object does not match its checksum")
)

// Encode returns the assignment's bytes, with the checksum filled in.
func (a Assignment) Encode() ([]byte, error) { return encode(&a.Envelope, &a) }

// Encode returns the report's bytes, with the checksum filled in.
func (r Report) Encode() ([]byte, error) { return encode(&r.Envelope, &r) }

func encode[M Assignment | Report](e *Envelope, m *M) ([]byte, error) {
	// The encoder drops white space, so the checksum has to be taken without it.
	state := jsontext.Value(slices.Clone(e.State))
	if err := state.Compact(); err != nil {
		return nil, fmt.Errorf("state_object: %w", err)
	}
	e.State, e.Checksum = json.RawMessage(state), Checksum(state)
	body, err := jsonv2.Marshal(m, jsontext.PreserveRawStrings(true), jsonv2.Deterministic(true))
	if err == nil && len(body) > MaxBytes {
		return nil, fmt.Errorf("the message has %d bytes, and the limit is %d", len(body), MaxBytes)
	}
	return body, err
}

// DecodeAssignment reads an assignment, and checks its schema and its checksum.
func DecodeAssignment(body []byte) (Assignment, error) {
	doc, err := parse(body, assignmentSchema())
	if err != nil {
		return Assignment{}, err
	}
	a := Assignment{
		Envelope:    doc.envelope(),
		Step:        member[string](doc.root, "step"),
		Part:        member[string](doc.root, "part"),
		InputSchema: doc.raw["input_schema"],
		Traceparent: member[string](doc.root, "traceparent"),
	}
	return a, a.verify()
}

// DecodeReport reads a report, and checks its schema and its checksum.
func DecodeReport(body []byte) (Report, error) {
	doc, err := parse(body, reportSchema())
	if err != nil {
		return Report{}, err
	}
	r := Report{
		Envelope: doc.envelope(),
		Outcome:  Outcome(member[string](doc.root, "outcome")),
		CostUSD:  member[float64](doc.root, "cost_usd"),
		RetryAt:  timeMember(doc.root, "retry_at"),
	}
	if scores := member[object](doc.root, "scores"); len(scores) > 0 {
		r.Scores = make(map[string]float64, len(scores))
		for name := range scores {
			r.Scores[name] = member[float64](scores, name)
		}
	}
	for _, c := range items[object](doc.root, "checks") {
		r.Checks = append(r.Checks, Check{Name: member[string](c, "name"), Outcome: Verdict(member[string](c, "outcome"))})
	}
	r.Flags = items[string](doc.root, "flags")
	if e := member[object](doc.root, "error"); e != nil {
		r.Error = &Failure{Code: member[string](e, "code"), Detail: member[string](e, "detail"), Permanent: member[bool](e, "permanent")}
	}
	if m := member[object](doc.root, "manual"); m != nil {
		r.Manual = &Instruction{Text: member[string](m, "instructions")}
		if d := member[object](m, "draft"); d != nil {
			content, err := base64.StdEncoding.DecodeString(member[string](d, "content"))
			if err != nil {
				return Report{}, fmt.Errorf("%w: manual.draft.content is not base64", ErrUnreadable)
			}
			r.Manual.Draft = &Draft{Name: member[string](d, "name"), MediaType: member[string](d, "media_type"), Content: content}
		}
	}
	return r, r.verify()
}

func (d document) envelope() Envelope {
	lease := member[object](d.root, "lease")
	return Envelope{
		TaskID:             member[string](d.root, "task_id"),
		ParentTaskID:       member[string](d.root, "parent_task_id"),
		SourceAgent:        member[string](d.root, "source_agent"),
		TargetAgent:        member[string](d.root, "target_agent"),
		State:              d.raw["state_object"],
		Checksum:           member[string](d.root, "checksum"),
		Confidence:         member[float64](d.root, "confidence_score"),
		Timestamp:          timeMember(d.root, "timestamp"),
		RequiredCapability: member[string](d.root, "required_capability"),
		BudgetUSD:          member[float64](d.root, "budget_usd"),
		Lease: Lease{
			Token:     member[string](lease, "token"),
			Attempt:   int(member[float64](lease, "attempt")),
			ExpiresAt: timeMember(lease, "expires_at"),
		},
	}
}

func (e Envelope) verify() error {
	if Checksum(e.State) != e.Checksum {
		return ErrChecksum
	}
	return nil
}
