package postgres

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/testservice"
)

// BenchmarkAppendUntilHeard times an append until a follower has it, in the same process and in another.
func BenchmarkAppendUntilHeard(b *testing.B) {
	server := testservice.StartPostgres(b)
	for writer, name := range []string{"own", "other"} {
		b.Run(name, func(b *testing.B) {
			database := server.NewDatabase(b)
			logs := []*Log{openLog(b, database), openLog(b, database)}
			following := follow(b, logs[0])
			for version := int64(0); b.Loop(); version += 2 {
				require.NoError(b, logs[writer].Append(b.Context(), sample("a", version)))
				following.take(b, 2)
			}
		})
	}
}
