package tokens

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/internal/sqldb"
	"github.com/usher-onboarding/usher/internal/testservice"
)

func TestTokensOnPostgres(t *testing.T) {
	ctx, server := t.Context(), testservice.StartPostgres(t)
	db, err := sqldb.OpenPostgres(ctx, server.NewDatabase(t), sqldb.Keys)
	require.NoError(t, err)
	defer db.Close()
	store := New(db)
	secret, err := store.Create(ctx, Token{Name: "billing", Role: access.Agent, AgentRole: "billing"})
	require.NoError(t, err)
	_, err = store.Create(ctx, Token{Name: "billing", Role: access.Admin})
	require.ErrorContains(t, err, "already a token")
	_, err = store.Create(ctx, Token{Name: "Zoë", Role: access.Admin})
	require.NoError(t, err)
	list, err := store.List(ctx)
	require.NoError(t, err)
	require.Len(t, list, 2)

	require.ErrorContains(t, store.Revoke(ctx, "billing\x00\xff"), "there is no token")
	found, err := store.Find(ctx, secret)
	require.NoError(t, err)
	require.Equal(t, list[1], found)
	require.NoError(t, store.Revoke(ctx, "billing"))

	server.Restart(testservice.Fast)
	_, err = store.Find(ctx, secret)
	require.ErrorIs(t, err, domain.ErrNotFound)
}
