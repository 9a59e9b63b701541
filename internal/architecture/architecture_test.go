package architecture

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestTheModuleKeepsTheRules(t *testing.T) {
	root := os.DirFS("../..")
	goMod, err := os.ReadFile("../../go.mod")
	require.NoError(t, err)
	require.Contains(t, string(goMod), "module "+module[:len(module)-1], "under another name, no import would count as ours")
	violations, err := check(root)
	require.NoError(t, err)
	require.Empty(t, violations)
}

func TestEachBreachIsCaught(t *testing.T) {
	code := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte("package p\n" + text)} }
	importing := func(pkg string) *fstest.MapFile { return code(`import _ "` + module + pkg + `"`) }
	violations, err := check(fstest.MapFS{
		"agents/billing/log.go":   importing("eventstore"),
		"agents/billing/sql.go":   importing("internal/sqldb"),
		"api/store.go":            importing("eventstore"),
		"commands/back_end.go":    importing("eventstore/sqlite"),
		"commands/settings.go":    importing("internal/config"),
		"domain/clock_windows.go": code(`import clock "time"; var now = clock.Now`),
		"domain/dot.go":           code(`import . "time"`),
		"domain/guard.go":         importing("internal/guard"),
		"domain/mask/dice.go":     code(`import ("math/rand/v2"; "os")`),
		"projections/commands.go": importing("commands"),
		"util/util.go":            code(""),

		// All of these are in order.
		".tools/x.go":             code("not Go"),
		"agents/guard.go":         importing("internal/guard"),
		"api/api.go":              importing("commands"),
		"domain/clock_test.go":    code(`import ("os"; "time"); var now = time.Now()`),
		"domain/lease.go":         code(`import "time"; func late(l Lease, at time.Time) bool { return at.After(l.Until) }`),
		"internal/app/app.go":     importing("eventstore/sqlite"),
		"internal/sqldb/sqldb.go": importing("migrations"),
		"projections/sql.go":      importing("internal/sqldb"),
		"usher-data/log.db":       {},
	})
	require.NoError(t, err)
	require.Equal(t, []string{
		"agents/billing -> eventstore is not allowed",
		"agents/billing -> internal/sqldb -> migrations is not allowed",
		"api -> eventstore is not allowed",
		"commands -> eventstore/sqlite is not allowed",
		"commands -> internal/config is not allowed",
		"domain -> internal/guard is not allowed",
		"domain/clock_windows.go must be pure, and uses time.Now",
		"domain/dot.go must be pure, and imports time",
		"domain/mask/dice.go must be pure, and imports math/rand/v2",
		"domain/mask/dice.go must be pure, and imports os",
		"projections -> commands is not allowed",
		"util is not one of the top-level folders",
	}, violations)
}

func TestTheArchitecturePageNamesEveryInternalPart(t *testing.T) {
	page, err := os.ReadFile("../../docs/architecture.md")
	require.NoError(t, err)
	parts, err := os.ReadDir("..")
	require.NoError(t, err)
	for _, part := range parts {
		require.True(t, strings.Contains(string(page), "`"+part.Name()+"`"), "add internal/%s to docs/architecture.md", part.Name())
	}
}
