package verification_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/verification"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

func TestRecheck(t *testing.T) {
	w := newWorld(t)
	role := w.role(t)
	examined := verify(t, newRole(t, verification.Config{}), onboarding.Application{Company: sample})
	const (
		record = `{"company":{"name":"Sample 90000001 Ltd","registration_number":"90000001"},
			"contact":{"email":"ada@sample.example"},"users":[{"email":"ben@sample.example"}]}`
		schema = `{"$schema":"https://json-schema.org/draft/2020-12/schema","$ref":"#/$defs/a","$defs":{"a":{"required":["intake"]}}}`
	)
	snapshot := func(from, to string) string {
		return `{"intake":` + strings.Replace(record, from, to, 1) + "," + string(examined.Delta[1:])
	}
	file := filepath.Join(t.TempDir(), "schema.json")
	require.NoError(t, os.WriteFile(file, []byte(`true`), 0o600))

	for _, c := range []struct {
		snapshot, schema, want string
		confidence             float64
		why                    string
	}{
		{snapshot("", ""), schema, "confirmed confirmed", 1, "ones that were examined"},
		{snapshot("", ""), "", "not_run confirmed", 1, "no input schema"},
		{snapshot("", ""), `{"required":["provisioning"]}`, "contradicted confirmed", 0, "provisioning"},
		{snapshot(`"90000001"`, `"90000002"`), schema, "confirmed contradicted", 0, "company.registration_number"},
		{snapshot("Ltd", "PLC"), schema, "confirmed contradicted", 0, "company.name"},
		{snapshot("ada@", "a da@"), schema, "confirmed contradicted", 0, "contact.email"},
		{snapshot("ben@", ""), schema, "confirmed contradicted", 0, "users[0].email"},
		{`{"intake":` + record + `}`, schema, "confirmed confirmed", 1, "no findings"},
		{`{"application":` + record + `}`, "", "not_run confirmed", 1, "no findings"},
		{`{"application":{"contact":{"email":"a@b"}}}`, "", "not_run contradicted", 0, "contact.email"},
		{`{"billing":{}}`, "", "not_run not_run", 1, "no client record"},
		{`{"intake":[]}`, schema, "confirmed contradicted", 0, "shape"},
		{snapshot("", ""), `{"type":7}`, "not_run confirmed", 0, "cannot be used"},
		{snapshot("", ""), `{"$ref":"file://` + filepath.ToSlash(file) + `"}`, "not_run confirmed", 0, "cannot be used"},
		{snapshot("", ""), `{"$ref":"` + w.url + `"}`, "not_run confirmed", 0, "cannot be used"},
	} {
		result, err := role.Skills[onboarding.CanRecheck](t.Context(), agents.Task{Step: "welcome", Snapshot: []byte(c.snapshot), InputSchema: []byte(c.schema)})
		require.NoError(t, err)
		assert.Equal(t, c.want, outcomes(result, ""), c.why)
		assert.InDelta(t, c.confidence, result.Confidence, 0, c.why)

		var delta map[string]map[string]map[string][]onboarding.Finding
		require.NoError(t, json.Unmarshal(result.Delta, &delta))
		findings := delta["verification"]["rechecks"]["welcome"]
		require.Len(t, findings, 2)
		assert.Equal(t, "input_schema input_evidence", findings[0].Name+" "+findings[1].Name)
		assert.Contains(t, findings[0].Detail+findings[1].Detail, c.why)
	}
	assert.Empty(t, w.called(""))
}
