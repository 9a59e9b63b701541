package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASharesFormsInTheFileAndTheEnvironment(t *testing.T) {
	dir := t.TempDir()
	empty, file := filepath.Join(dir, "empty.yaml"), filepath.Join(dir, "usher.yaml")
	require.NoError(t, os.WriteFile(empty, nil, 0o600))
	for text, want := range map[string]Share{"0.05": 0.05, "5%": 0.05, "5 %": 0.05, "1": 1, "5": 0, "0": 0, "-0.1": 0, "NaN": 0, "0,05": 0} {
		require.NoError(t, os.WriteFile(file, []byte("alerts:\n  error_rate:\n    above: "+text), 0o600))
		fromFile, fileErr := Load(file, func(string) string { return "" })
		fromEnv, envErr := Load(empty, func(name string) string { return map[string]string{"USHER_ALERTS_ERROR_RATE_ABOVE": text}[name] })
		if want == 0 {
			assert.ErrorContains(t, fileErr, "such as 0.05 or 5%", text)
			assert.ErrorContains(t, envErr, "USHER_ALERTS_ERROR_RATE_ABOVE", text)
			continue
		}
		require.NoError(t, fileErr, text)
		require.NoError(t, envErr, text)
		assert.Equal(t, []Share{want, want}, []Share{fromFile.Alerts.ErrorRate.Above, fromEnv.Alerts.ErrorRate.Above}, text)
	}
}
