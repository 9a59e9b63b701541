package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/testservice"
)

func read(t *testing.T, name string) string {
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func TestTheImageMatchesTheModuleAndTheTemplate(t *testing.T) {
	dockerfile := read(t, "Dockerfile")
	assert.Contains(t, dockerfile, "golang:"+regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindStringSubmatch(read(t, "../go.mod"))[1]+"-")
	final := dockerfile[strings.LastIndex(dockerfile, "\nFROM "):]
	assert.Regexp(t, `\nUSER [1-9]\d*:`, final[strings.LastIndex(final, "\nUSER "):])
	assert.Contains(t, final, "tesseract-ocr")
	_, certificates, found := strings.Cut(taskOf(t, resolve(t, nil), "server").environment()["USHER_DATABASE"], "sslmode=verify-full&sslrootcert=")
	require.True(t, found)
	assert.Contains(t, final, " "+certificates+"\n")
}

func TestTheBuildIsGivenEveryPackageOfTheProgram(t *testing.T) {
	const folders = `{{if and .Module .Module.Main}}{{slice .ImportPath (len .Module.Path)}}{{end}}`
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", folders, "../cmd/usher").Output()
	require.NoError(t, err)
	require.Contains(t, string(out), "/cmd/usher")
	included := strings.Split(read(t, "../.dockerignore"), "\n")
	for pkg := range strings.FieldsSeq(string(out)) {
		assert.Contains(t, included, "!"+strings.Split(pkg, "/")[1])
	}
}

// enter runs the image's entry point, with a program in usher's place that prints its arguments and variables.
func enter(t *testing.T, settings string) (lines []string, err error) {
	dir := t.TempDir()
	shell := testservice.Find(t, "sh", "install a POSIX shell")
	require.NoError(t, os.Symlink(shell, filepath.Join(dir, "usher")))
	cmd := exec.CommandContext(t.Context(), shell, "entrypoint.sh", "-c", `printf '%s\n' "$@"; env | grep -E '^(USHER|SETTINGS)' | sort`, "usher", "a b")
	cmd.Env = []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "USHER_TOKEN=given", "SETTINGS=" + settings}
	out, err := cmd.CombinedOutput()
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n"), err
}

func TestSettingsBecomeVariables(t *testing.T) {
	const value = `p=$HOME $(pwd) * \n é"#`
	for _, settings := range []string{
		"USHER_A=" + value + "\nUSHER_B=2",
		"\uFEFFUSHER_A=" + value + "\r\n\r\n  # a comment\r\n\tUSHER_B=2\r\n",
		"# a comment\rUSHER_A=" + value + "  # another\rUSHER_B= 2 \r",
		"USHER_A='" + value + "' # it's quoted\nUSHER_B=\"2\"",
		"USHER_B=1\nUSHER_TOKEN=other\nUSHER_A=" + value + "\nUSHER_B=2\n",
	} {
		lines, err := enter(t, settings)
		require.NoError(t, err, lines)
		assert.Equal(t, []string{"a b", "USHER_A=" + value, "USHER_B=2", "USHER_TOKEN=given"}, lines, "%q", settings)
	}
	for _, settings := range []string{"", "# NAME=value lines"} {
		lines, err := enter(t, settings)
		require.NoError(t, err, lines)
		assert.Equal(t, []string{"a b", "USHER_TOKEN=given"}, lines)
	}
}

func TestABadSettingIsNamedByItsLineAndNotShown(t *testing.T) {
	for _, line := range []string{"SECRET", "=secret", "USHER_A = secret", "export USHER_A=secret", `{"USHER_A": "secret="}`, "1A=secret", "USHER_A='secret", `USHER_A="secret" <a@b>`} {
		lines, err := enter(t, "# a comment\n"+line)
		require.Error(t, err, line)
		require.Len(t, lines, 1)
		assert.Contains(t, lines[0], "line 2 of the settings must be NAME=value")
		assert.NotContains(t, strings.ToLower(lines[0]), "secret")
	}
}
