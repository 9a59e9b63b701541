package testservice

import (
	"os"
	"path/filepath"
	"testing"
)

// Axe returns the script of axe-core, which checks a page's accessibility.
func Axe(t testing.TB) string {
	t.Helper()
	script, err := os.ReadFile(filepath.Join(repository(), ".tools", "axe", "node_modules", "axe-core", "axe.min.js"))
	if err != nil {
		Missing(t, "axe-core is not installed: run npm install --prefix .tools/axe axe-core@4.14.1")
	}
	return string(script)
}
