// Package tokens keeps bearer tokens and console sessions, as hashes.
package tokens

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// AdminName is the name of the admin token that the settings give, or that the first start makes.
const AdminName = "admin"

// Token is what is known of a token, which is everything but the token.
type Token struct {
	Name      string      `json:"name"`
	Role      access.Role `json:"role"`
	AgentRole string      `json:"agent_role,omitempty"`
	Created   time.Time   `json:"created"`
}

// Store is the table of tokens.
type Store struct{ db *sqldb.DB }

// New returns the store in the keys' database.
func New(db *sqldb.DB) *Store { return &Store{db: db} }

// Generate returns a new secret of 130 random bits, which is why a plain hash is enough to store it.
func Generate() string { return "usher_" + rand.Text() }

// maxName is counted outside the pattern, since a counted repeat of all letters compiles to megabytes.
const maxName = 64

var (
	namePattern = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN ._@'-]*$`)
	// reserved are the actors that the log has without any token, which a token's holder must not pass for.
	reserved    = []string{AdminName, "operator", "orchestrator", "client"}
	rolePattern = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,47}$`)
)

func isReserved(name string) bool { return slices.Contains(reserved, strings.ToLower(name)) }

// Hash returns what is stored of a secret.
func Hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// Check says what is wrong with a token that is to be made.
func (t Token) Check() error {
	switch name := strings.TrimSpace(t.Name); {
	case !namePattern.MatchString(name) || utf8.RuneCountInString(name) > maxName || isReserved(name):
		return errors.New("a token's name has up to 64 letters, digits, spaces and ._@'- and is not admin, operator, orchestrator or client")
	case !t.Role.Valid():
		return errors.New("a token's role is admin, reviewer, submitter, auditor or agent")
	case (t.Role == access.Agent) != (t.AgentRole != ""):
		return errors.New("an agent's token, and no other, names the agents' role")
	case t.Role == access.Agent && !rolePattern.MatchString(t.AgentRole):
		return fmt.Errorf("%q cannot be a role of a playbook: use lower-case letters, digits, dashes and underscores", t.AgentRole)
	}
	return nil
}

// Create stores a new token and returns its secret, which cannot be had again.
func (s *Store) Create(ctx context.Context, t Token) (string, error) {
	t.Name = strings.TrimSpace(t.Name)
	if err := t.Check(); err != nil {
		return "", err
	}
	if other, taken, err := s.named(ctx, t.Name); err != nil {
		return "", err
	} else if taken {
		return "", fmt.Errorf("there is already a token named %q", other)
	}
	secret := Generate()
	result, err := s.db.Writer.ExecContext(ctx, "INSERT INTO tokens VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
		Hash(secret), t.Name, string(t.Role), t.AgentRole, time.Now().UnixMicro())
	if err := changed(result, err, fmt.Errorf("there is already a token named %q", t.Name)); err != nil {
		return "", err
	}
	return secret, nil
}

// named returns a name as its token spells it, or else as it was given. Names that differ only in case are one, as they
// are on the desk, and SQLite folds only ASCII.
func (s *Store) named(ctx context.Context, name string) (spelt string, found bool, err error) {
	name = sqldb.Text(strings.TrimSpace(name))
	all, err := s.List(ctx)
	if i := slices.IndexFunc(all, func(t Token) bool { return strings.EqualFold(t.Name, name) }); i >= 0 {
		return all[i].Name, true, err
	}
	return name, false, err
}

// Revoke removes a token, and so ends its sessions and links, with effect from the next request.
func (s *Store) Revoke(ctx context.Context, name string) error {
	spelt, _, err := s.named(ctx, name)
	if err != nil {
		return err
	}
	result, err := s.db.Writer.ExecContext(ctx, "DELETE FROM tokens WHERE name = $1", spelt)
	return changed(result, err, fmt.Errorf("there is no token named %q", name))
}

func changed(result sql.Result, err, ifNone error) error {
	if err != nil {
		return err
	}
	if n, err := result.RowsAffected(); err != nil || n > 0 {
		return err
	}
	return ifNone
}

const selectTokens = "SELECT name, role, agent_role, created_us FROM tokens"

func scan(rows *sql.Rows, t *Token) error {
	var micros int64
	err := rows.Scan(&t.Name, &t.Role, &t.AgentRole, &micros)
	t.Created = time.UnixMicro(micros).UTC()
	return err
}

// List returns all tokens, by name.
func (s *Store) List(ctx context.Context) ([]Token, error) {
	return sqldb.Read(ctx, s.db, scan, selectTokens+" ORDER BY name")
}

// Find returns the token with a secret, or domain.ErrNotFound.
func (s *Store) Find(ctx context.Context, secret string) (Token, error) {
	return only(sqldb.Read(ctx, s.db, scan, selectTokens+" WHERE hash = $1", Hash(secret)))
}

func only[T any](found []T, err error) (none T, _ error) {
	if err != nil || len(found) == 0 {
		return none, cmp.Or(err, domain.ErrNotFound)
	}
	return found[0], nil
}
