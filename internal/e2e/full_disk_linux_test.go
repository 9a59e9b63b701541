package e2e

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestFullDiskGives503AndLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	for name, killed := range map[string]bool{"space is freed": false, "the server is killed first": true} {
		t.Run(name, func(t *testing.T) {
			s := serve(t)
			pid := s.process.cmd.Process.Pid
			log, err := os.Stat(s.file("log.db-wal"))
			require.NoError(t, err)
			var roomy unix.Rlimit
			require.NoError(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &roomy))
			// The log runs out of room in the middle of a write, with work under way.
			require.NoError(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: uint64(log.Size()) + 1_000_000, Max: roomy.Max}, nil))

			ids, again := s.postUntil(503)
			require.NotEmpty(t, ids)
			for _, id := range ids {
				s.onboarding(id)
			}
			if killed {
				s.crash()
			} else {
				require.NoError(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &roomy, nil))
			}
			ids = append(ids, again().accepted())
			s.awaitAll(ids)
			s.provisionedOnce(len(ids))
			s.mustRun("replay", "--all")
		})
	}
}
