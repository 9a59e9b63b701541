package testservice

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPostgresKeepsItsDatabasesThroughRestarts(t *testing.T) {
	p := StartPostgres(t)
	first, second := p.NewDatabase(t), p.NewDatabase(t)
	require.NotEqual(t, first, second)
	for _, how := range []Shutdown{Fast, Immediate} {
		p.Stop(how)
		require.Error(t, p.exec("SELECT 1"))
		p.Start()
		require.ErrorContains(t, p.exec("CREATE DATABASE test1"), "already exists")
	}
}
