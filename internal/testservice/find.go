// Package testservice starts real servers on loopback, for tests.
package testservice

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// CondaAdvice says how to install most of the programs that tests need.
const CondaAdvice = "run `micromamba create -y -p .tools/services -c conda-forge postgresql pgvector moto mailpit cfn-lint docker-compose`"

// Find returns the path of a program, from the repository's .tools/*/bin, the PATH or Debian's PostgreSQL folders.
// If there is none it calls Missing with the advice.
func Find(t testing.TB, program, advice string) string {
	t.Helper()
	tools, _ := filepath.Glob(filepath.Join(repository(), ".tools", "*", "bin", program))
	debian, _ := filepath.Glob(filepath.Join("/usr/lib/postgresql/*/bin", program))
	slices.Reverse(debian) // the newest first
	for _, candidate := range slices.Concat(tools, []string{program}, debian) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Missing(t, program+" is not installed: "+advice)
	return ""
}

// Axe returns the script of axe-core, which checks a page's accessibility.
func Axe(t testing.TB) string {
	t.Helper()
	script, err := os.ReadFile(filepath.Join(repository(), ".tools", "axe", "node_modules", "axe-core", "axe.min.js"))
	if err != nil {
		Missing(t, "axe-core is not installed: run npm install --prefix .tools/axe axe-core@4.14.1")
	}
	return string(script)
}

// Missing skips a test for want of a program, or fails it when USHER_TEST_NO_SKIP is 1.
func Missing(t testing.TB, advice string) {
	t.Helper()
	if os.Getenv("USHER_TEST_NO_SKIP") == "1" {
		t.Fatal(advice)
	}
	t.Skip(advice)
}

// repository returns the nearest folder with a go.mod, from the working folder upwards.
func repository() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}
