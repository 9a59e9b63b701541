package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// The names in the table of settings that the first server lays down.
const (
	modeSetting       = "mode"
	adminTokenSetting = "admin_token_sha256"
	filesSetting      = "files_marker"
)

// settled returns a stored setting, or "" if there is none.
func (s *Stores) settled(ctx context.Context, name string) (string, error) {
	values, err := sqldb.Read(ctx, s.Operations, sqldb.One[string], "SELECT value FROM settings WHERE name = $1", name)
	if err != nil || len(values) == 0 {
		return "", err
	}
	return values[0], nil
}

// settle stores a setting unless there is one, and returns the one that is stored.
func (s *Stores) settle(ctx context.Context, name, value string) (string, error) {
	if stored, err := s.settled(ctx, name); stored != "" || err != nil {
		return stored, err
	}
	if _, err := s.Operations.Writer.ExecContext(ctx, "INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO NOTHING", name, value); err != nil {
		return "", err
	}
	return s.settled(ctx, name)
}

// progress keeps how far a duty has come among the settings, since the table of checkpoints holds positions in the log.
type progress struct{ *Stores }

func (p progress) Load(ctx context.Context, name string) (string, error) { return p.settled(ctx, name) }

func (p progress) Save(ctx context.Context, name, value string) error {
	_, err := p.Operations.Writer.ExecContext(ctx, "INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value", name, value)
	return err
}

// Mode is what a storage is for, which never changes.
type Mode string

// The modes.
const (
	Live    Mode = "live"
	Sandbox Mode = "sandbox"
	Bench   Mode = "benchmark"
)

// KeepMode refuses a storage that was first used in another mode, and so keeps rehearsals and live data apart.
func (s *Stores) KeepMode(ctx context.Context, cfg config.Config, mode Mode) error {
	stored, err := s.settle(ctx, modeSetting, string(mode))
	if err != nil || Mode(stored) == mode {
		return err
	}
	advice := map[[2]Mode]string{{Sandbox, Live}: "add --sandbox, or ", {Live, Sandbox}: "leave out --sandbox, or "}[[2]Mode{Mode(stored), mode}]
	if cfg.Database != "" {
		return fmt.Errorf("this is a %s database for good: %schoose another with --database", stored, advice)
	}
	return fmt.Errorf("%s is a %s folder for good: %schoose another folder with --data", cfg.Data, stored, advice)
}

// markerOwner owns the one file by which replicas know that they share their files.
const markerOwner = "usher"

// markFiles leaves the marker, if no server has yet.
func (s *Stores) markFiles(ctx context.Context) error {
	if marker, err := s.settled(ctx, filesSetting); marker != "" || err != nil {
		return err
	}
	marker := fmt.Sprintf("%x", rand.Text())
	if err := s.Files.Put(ctx, markerOwner, marker, []byte("Usher keeps sealed files here.\n")); err != nil {
		return err
	}
	_, err := s.settle(ctx, filesSetting, marker)
	return err
}

var errOtherFiles = errors.New("the files are not where the first server on this database put them, so drafts and documents " +
	"will be missing: give every replica the same folder or bucket in files")

func (s *Stores) checkFiles(ctx context.Context) error {
	marker, err := s.settled(ctx, filesSetting)
	if marker == "" {
		return err
	}
	if _, err = s.Files.Get(ctx, markerOwner, marker); errors.Is(err, domain.ErrNotFound) {
		return errOtherFiles
	}
	return err
}
