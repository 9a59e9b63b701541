package message

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheSchemasUseOnlyWhatTheQuickTestKnows(t *testing.T) {
	known := strings.Fields(`$schema title description contentEncoding type required const enum $ref minLength maxLength pattern format
		minimum maximum maxItems maxProperties`)
	var walk func(schema any)
	walk = func(schema any) {
		members, _ := schema.(object)
		for keyword, value := range members {
			switch keyword {
			case "properties", "$defs":
				for _, inner := range value.(object) {
					walk(inner)
				}
			case "allOf":
				for _, inner := range value.([]any) {
					walk(inner)
				}
			case "items", "not", "if", "then", "else", "propertyNames", "additionalProperties":
				walk(value)
			default:
				require.Contains(t, known, keyword)
			}
		}
	}
	for _, source := range []string{AssignmentSchema, ReportSchema} {
		var schema any
		require.NoError(t, json.Unmarshal([]byte(source), &schema))
		walk(schema)
	}
}

func TestTheQuickTestAgreesWithTheLibrary(t *testing.T) {
	envelope := `"task_id": "w.s", "parent_task_id": "w", "source_agent": "orchestrator", "target_agent": "orchestrator", "state_object": {},
		"checksum": "` + Checksum(nil) + `", "confidence_score": 1, "timestamp": "2030-01-01T00:00:00Z", "required_capability": "c", "budget_usd": 0,
		"lease": {"token": "t", "attempt": 1, "expires_at": "2030-01-01T00:00:00Z"}, `
	many := object{}
	for i := range 33 {
		many[strings.Repeat("a", i+1)] = 1.0
	}
	values := []any{
		nil, true, -1.0, 0.0, 0.5, 1.0, 1.5, 2.0, 1e6, 1e6 + 1, 1e9 + 1, "", "a", "A", "a123456789", "text/plain", "2030-02-30T00:00:00Z", "2030-01-01t00:00:00z",
		"completed", "failed", "deferred", "manual", "confirmed", object{}, object{"A": 1.0}, many, []any{}, []any{"a"}, []any{1.0}, slices.Repeat([]any{"a"}, 33),
	}
	for _, n := range []int{64, 65, 71, 128, 129, 201, 257, 4001} {
		values = append(values, strings.Repeat("a", n), strings.Repeat("é", n))
	}
	verdicts := map[bool]int{}
	for _, c := range []struct {
		schema  schema
		members string
	}{
		{assignmentSchema(), `"step": "s", "part": "p", "traceparent": "t", "input_schema": {}`},
		{reportSchema(), `"outcome": "completed", "cost_usd": 1, "scores": {"a": 1}, "checks": [{"name": "a", "outcome": "confirmed"}], "flags": ["a"]`},
		{reportSchema(), `"outcome": "deferred", "retry_at": "2030-01-01T00:00:00Z", "error": {"code": "a", "detail": "d", "permanent": true}`},
		{reportSchema(), `"outcome": "manual", "manual": {"instructions": "i", "draft": {"name": "n", "media_type": "a/b", "content": ""}}`},
	} {
		var root object
		require.NoError(t, json.Unmarshal([]byte("{"+envelope+c.members+"}"), &root))
		require.True(t, c.schema.met(root))
		compare := func() {
			valid := c.schema.Validate(root) == nil
			require.Equal(t, valid, c.schema.met(root), root)
			verdicts[valid]++
		}
		// mutate takes each member out, and puts every value in its place and in that of a new one.
		var mutate func(node any)
		mutate = func(node any) {
			if list, ok := node.([]any); ok {
				mutate(list[0])
			}
			o, ok := node.(object)
			if !ok {
				return
			}
			for _, name := range append(slices.Collect(maps.Keys(o)), "extra") {
				was, present := o[name]
				for _, o[name] = range values {
					compare()
				}
				delete(o, name)
				if compare(); present {
					o[name] = was
					mutate(was)
				}
			}
		}
		mutate(root)
	}
	require.Greater(t, min(verdicts[true], verdicts[false]), 500)
}
