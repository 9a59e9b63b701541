package logging

import (
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestErrorsAreScrubbed(t *testing.T) {
	const kept = `event 3 of workflow-w1: relation "kpi_tasks" on reports@eu-west-1: dial tcp 127.0.0.1:5432: check alerts.webhook_url`
	for given, want := range map[string]string{
		`Get "https://key:secret@registry.example:8443/search?q=Sample+Ltd": EOF`: `Get "https://registry.example:8443": EOF`,
		`open postgres://usher:p@ss@db.example/usher?password=x failed`:           `open postgres://db.example failed`,
		`550 <Sam.Sample+x@sample.example>: no such user`:                         `550 <[hidden]>: no such user`,
		`filter=sam%40sample.example is refused`:                                  `[hidden] is refused`,
		`parsing "Sam \"S\" Sample" as "1980-04-02": bad`:                         `parsing [hidden] as [hidden]: bad`,
		`http: panic serving 203.0.113.7:51234: oops`:                             `http: panic serving [hidden]: oops`,
		kept: kept,
	} {
		var out strings.Builder
		New(&out, true, slog.LevelInfo).Error(given, "error", given, "cause", errors.New(given))
		var entry struct{ Msg, Error, Cause string }
		require.NoError(t, json.Unmarshal([]byte(out.String()), &entry))
		assert.Equal(t, []string{want, want, want}, []string{entry.Msg, entry.Error, entry.Cause})
	}
	assert.NotContains(t, scrub("card 4111 1111 1111 1111 was refused"), "4111 1111")
}

func TestTheLevelAndTheTextForm(t *testing.T) {
	var out strings.Builder
	log := New(&out, false, slog.LevelWarn)
	log.Info("quiet")
	log.Warn("listening", "url", "http://127.0.0.1:8080/console")
	assert.Regexp(t, `^time=\S+ level=WARN msg=listening url=http://127.0.0.1:8080/console\n$`, out.String())
}
