package e2e

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestInitWritesSettingsThatPassWithOrWithoutTheirHashes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.Zero(t, usher(t, dir, nil, "init").code)
	assert.Zero(t, usher(t, dir, nil, "check").code)

	edited := regexp.MustCompile(`(?m)^#([a-z]|  )`).ReplaceAllString(read(t, filepath.Join(dir, "usher.yaml")), "$1")
	require.Contains(t, edited, "\n  smtp:")
	path := write(t, dir, "usher.yaml", edited)
	checked := usher(t, dir, []string{"USHER_COMMUNICATIONS_SMTP_PASSWORD=password"}, "check") // which contacts nothing
	assert.Zero(t, checked.code, checked.stderr)

	assert.Contains(t, usher(t, dir, nil, "init").stderr, "exists already")
	assert.Equal(t, edited, read(t, path))
}
