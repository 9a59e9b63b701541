package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/testservice"
)

// anyPort is the only change to the tutorial, whose own port may be in use.
var anyPort = strings.NewReplacer(
	"usher serve &\nserver=$!\n", `: >log; usher serve 2>log &
server=$!
until USHER_LISTEN=$(grep -o '127.0.0.1:[0-9]*' log); do kill -0 $server; sleep 0.1; done
`,
	"127.0.0.1:8080", "$USHER_LISTEN")

func TestTheTutorialRunsAsItIsWritten(t *testing.T) {
	t.Parallel()
	shell := testservice.Find(t, "sh", "the tutorial needs a POSIX shell")
	testservice.Find(t, "curl", "the tutorial uses it")
	dir, bin := t.TempDir(), t.TempDir()
	require.NoError(t, os.Symlink(program, filepath.Join(bin, "usher")))

	script := "set -e\ntrap 'kill $server 2>/dev/null || true' EXIT\n"
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(read(t, root+"/docs/tutorial.md"), -1) {
		script += anyPort.Replace(block[1])
	}
	p := spawn(t, dir, []string{"USHER_LISTEN=127.0.0.1:0", fmt.Sprintf("PATH=%s%c%s", bin, os.PathListSeparator, os.Getenv("PATH"))}, shell, "-c", script)
	require.Zero(t, p.wait(), p.stdout.String())
	assert.Regexp(t, `review +Sample Manager +Found on the register`, p.stdout.String())
	assert.Contains(t, p.stdout.String(), "/auth/link/")
	assert.Contains(t, read(t, filepath.Join(dir, "welcome.eml")), "contact@sample-bakery.example")
}
