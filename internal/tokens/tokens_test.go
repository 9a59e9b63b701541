package tokens

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

func open(t *testing.T, path string) *Store {
	db, err := sqldb.OpenSQLite(t.Context(), path, sqldb.Keys)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return New(db)
}

func TestATokenWorksUntilAnotherProcessRevokesIt(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "keys.db")
	server, cli := open(t, path), open(t, path)
	lead, err := cli.Create(ctx, Token{Name: "compliance lead ", Role: access.Admin})
	require.NoError(t, err)
	billing, err := cli.Create(ctx, Token{Name: "billing", Role: access.Agent, AgentRole: "billing"})
	require.NoError(t, err)

	found, err := server.Find(ctx, billing)
	require.NoError(t, err)
	require.WithinDuration(t, time.Now(), found.Created, time.Hour)
	require.Equal(t, Token{Name: "billing", Role: access.Agent, AgentRole: "billing", Created: found.Created}, found)
	list, err := server.List(ctx)
	require.NoError(t, err)
	require.Len(t, list, 2)
	require.Equal(t, found, list[0])
	require.Equal(t, "compliance lead", list[1].Name)

	stored, err := os.ReadFile(path + "-wal")
	require.NoError(t, err)
	require.Contains(t, string(stored), "compliance lead")
	require.NotContains(t, string(stored), strings.TrimPrefix(lead, "usher_"))

	require.NoError(t, cli.Revoke(ctx, "billing"))
	require.EqualError(t, cli.Revoke(ctx, "billing"), `there is no token named "billing"`)
	for _, secret := range []string{billing, "", lead[:len(lead)-1], strings.ToLower(lead)} {
		_, err := server.Find(ctx, secret)
		require.ErrorIs(t, err, domain.ErrNotFound)
	}
	_, err = server.Find(ctx, lead)
	require.NoError(t, err)
}

func TestRefusals(t *testing.T) {
	store := open(t, filepath.Join(t.TempDir(), "keys.db"))
	_, err := store.Create(t.Context(), Token{Name: "Zoe\u0308 O'Sample", Role: access.Admin})
	require.NoError(t, err)
	_, err = store.Create(t.Context(), Token{Name: "ZOE\u0308 o'sample", Role: access.Reviewer})
	require.ErrorContains(t, err, "there is already a token named")
	for token, says := range map[Token]string{
		{Name: "Zoe\u0308 O'Sample", Role: access.Admin}:           "already a token",
		{Name: "", Role: access.Admin}:                             "name",
		{Name: "Admin ", Role: access.Admin}:                       "is not admin",
		{Name: "operator", Role: access.Admin}:                     "is not admin",
		{Name: "orchestrator", Role: access.Admin}:                 "is not admin",
		{Name: "two\nlines", Role: access.Admin}:                   "name",
		{Name: strings.Repeat("a", 65), Role: access.Admin}:        "up to 64",
		{Name: "a", Role: "root"}:                                  "auditor or agent",
		{Name: "a", Role: access.Agent}:                            "names the agents' role",
		{Name: "a", Role: access.Admin, AgentRole: "billing"}:      "names the agents' role",
		{Name: "a", Role: access.Agent, AgentRole: "Billing team"}: "cannot be a role",
	} {
		secret, err := store.Create(t.Context(), token)
		require.ErrorContains(t, err, says, token)
		require.Empty(t, secret)
	}
	list, err := store.List(t.Context())
	require.NoError(t, err)
	require.Len(t, list, 1)
}

func TestANameIsTheSameInAnyCase(t *testing.T) {
	ctx, store := t.Context(), open(t, filepath.Join(t.TempDir(), "keys.db"))
	sessions := Sessions{Store: store, Life: time.Hour}
	_, err := store.Create(ctx, Token{Name: "Zoë Sample", Role: access.Reviewer})
	require.NoError(t, err)
	link, err := store.Link(ctx, "zoë sample")
	require.NoError(t, err)
	session, err := sessions.OpenByLink(ctx, link)
	require.NoError(t, err)
	caller, err := sessions.Find(ctx, session)
	require.NoError(t, err)
	require.Equal(t, "Zoë Sample", caller.Name)

	_, err = store.SignOut(ctx, "ZOË SAMPLE")
	require.NoError(t, err)
	_, err = sessions.Find(ctx, session)
	require.ErrorIs(t, err, domain.ErrNotFound)
	require.NoError(t, store.Revoke(ctx, "zoË sample"))
}
