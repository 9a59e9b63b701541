package tokens

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// LinkLife is how long a one-time link can wait to be used.
const LinkLife = 15 * time.Minute

// remembered is how long after signing in through the identity provider a person can be assigned cases.
const remembered = 30 * 24 * time.Hour

const (
	kindLink    = "link"
	kindSession = "session"
)

// holder is whom a session or a link stands for. token is the hash of the token that it depends on, if any.
type holder struct {
	access.Caller
	token []byte
}

func scanHolder(rows *sql.Rows, h *holder) error { return rows.Scan(&h.Name, &h.Role, &h.token) }

func (s *Store) issue(ctx context.Context, kind string, h holder, life time.Duration) (string, error) {
	secret, now := rand.Text(), time.Now()
	return secret, s.db.Write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "DELETE FROM sessions WHERE expires_us <= $1", now.UnixMicro())
		if err == nil {
			_, err = tx.ExecContext(ctx, "INSERT INTO sessions VALUES ($1, $2, $3, $4, $5, $6)",
				Hash(secret), kind, h.Name, string(h.Role), h.token, now.Add(life).UnixMicro())
		}
		return err
	})
}

// Link returns the secret of a one-time link that signs a token's holder in. AdminName names the admin token.
func (s *Store) Link(ctx context.Context, name string) (string, error) {
	name, _, err := s.named(ctx, name)
	if err != nil {
		return "", err
	}
	if strings.EqualFold(name, AdminName) {
		// Only the server knows that token, and names it when the link is used.
		return s.issue(ctx, kindLink, holder{Caller: access.Caller{Name: AdminName, Role: access.Admin}}, LinkLife)
	}
	h, err := only(sqldb.Read(ctx, s.db, scanHolder, "SELECT name, role, hash FROM tokens WHERE name = $1", name))
	switch {
	case errors.Is(err, domain.ErrNotFound):
		return "", fmt.Errorf("there is no token named %q: make one with usher token create", name)
	case err != nil:
		return "", err
	case h.Role == access.Agent:
		return "", errors.New("an agent's token does not open the console")
	}
	return s.issue(ctx, kindLink, h, LinkLife)
}

// SignOut ends all of a person's sessions and links, and returns how many there were.
func (s *Store) SignOut(ctx context.Context, name string) (int64, error) {
	name, _, err := s.named(ctx, name)
	if err != nil {
		return 0, err
	}

	if _, err := s.db.Writer.ExecContext(ctx, "DELETE FROM people WHERE name = $1", strings.ToLower(name)); err != nil {
		return 0, err
	}
	result, err := s.db.Writer.ExecContext(ctx, "DELETE FROM sessions WHERE name IN ($1, $2) AND expires_us > $3", name, strings.ToLower(name), time.Now().UnixMicro())
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Sessions opens and finds console sessions. What is unknown, used, expired or revoked gives domain.ErrNotFound.
type Sessions struct {
	Store *Store
	// Admin is the hash of the admin token. Its sessions end when it changes.
	Admin []byte
	Life  time.Duration
}

const standing = "hash = $1 AND kind = $2 AND expires_us > $3 AND (token IS NULL OR token = $4 OR token IN (SELECT t.hash FROM tokens t))"

func (s Sessions) find(ctx context.Context, kind, secret string) (access.Caller, error) {
	h, err := only(sqldb.Read(ctx, s.Store.db, scanHolder, "SELECT name, role, token FROM sessions WHERE "+standing, Hash(secret), kind, time.Now().UnixMicro(), s.Admin))
	return h.Caller, err
}

// Find returns whom a session stands for.
func (s Sessions) Find(ctx context.Context, session string) (access.Caller, error) {
	return s.find(ctx, kindSession, session)
}

// Peek returns whom a link would sign in, and leaves it unused.
func (s Sessions) Peek(ctx context.Context, link string) (access.Caller, error) {
	return s.find(ctx, kindLink, link)
}

// OpenByLink uses a link up. Of two who try at once, one gets the session.
func (s Sessions) OpenByLink(ctx context.Context, link string) (string, error) {
	h, err := only(sqldb.Collect(ctx, s.Store.db.Writer, scanHolder, "DELETE FROM sessions WHERE "+standing+" RETURNING name, role, token",
		Hash(link), kindLink, time.Now().UnixMicro(), s.Admin))
	if err != nil {
		return "", err
	}
	if h.Name == AdminName {
		h.token = s.Admin
	}
	return s.Store.issue(ctx, kindSession, h, s.Life)
}

// OpenByToken opens a session for the caller whom a token has been found to stand for.
func (s Sessions) OpenByToken(ctx context.Context, caller access.Caller, token string) (string, error) {
	return s.Store.issue(ctx, kindSession, holder{caller, Hash(token)}, s.Life)
}

// OpenByProvider opens a session for a person whom the identity provider vouches for. One who has no role, or a name
// that the log cannot show as theirs, gets none.
func (s Sessions) OpenByProvider(ctx context.Context, caller access.Caller) (string, error) {
	const maxAddress = 254
	name := caller.Name
	if name == "" || len(name) > maxAddress || isReserved(name) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return "", domain.ErrNotFound
	}
	_, err := s.Store.db.Writer.ExecContext(ctx, `INSERT INTO people VALUES ($1, $2, $3)
		ON CONFLICT (name) DO UPDATE SET role = excluded.role, seen_us = excluded.seen_us`, name, string(caller.Role), time.Now().UnixMicro())
	if err != nil {
		return "", err
	}
	if !caller.Role.Valid() {
		return "", domain.ErrNotFound
	}
	return s.Store.issue(ctx, kindSession, holder{Caller: caller}, s.Life)
}

// End ends one session.
func (s Sessions) End(ctx context.Context, session string) error {
	_, err := s.Store.db.Writer.ExecContext(ctx, "DELETE FROM sessions WHERE hash = $1", Hash(session))
	return err
}

// Deciders returns, in order, the names of the tokens and of the people seen lately that may decide reviews.
func (s *Store) Deciders(ctx context.Context) ([]string, error) {
	known, err := sqldb.Read(ctx, s.db, func(rows *sql.Rows, c *access.Caller) error { return rows.Scan(&c.Name, &c.Role) },
		"SELECT name, role FROM tokens UNION SELECT name, role FROM people WHERE seen_us > $1", time.Now().Add(-remembered).UnixMicro())
	names := []string{AdminName}
	for _, c := range known {
		if c.May(access.Decide) {
			names = append(names, c.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}
