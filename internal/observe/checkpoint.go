package observe

import (
	"context"
	"errors"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// Checkpoint is how far one reader with outside effects has come in the log.
type Checkpoint struct {
	DB     *sqldb.DB
	Reader string

	at eventstore.Position
}

// Begin puts a reader that is new at a position, and leaves any other where it is.
func (c *Checkpoint) Begin(ctx context.Context, at eventstore.Position) error {
	_, err := c.DB.Writer.ExecContext(ctx, "INSERT INTO checkpoints VALUES ($1, $2) ON CONFLICT DO NOTHING", c.Reader, string(at))
	return err
}

// Resume returns the saved position. A reader that is new starts with the log.
func (c *Checkpoint) Resume(ctx context.Context, store eventstore.Store) (eventstore.Position, error) {
	err := c.Begin(ctx, "")
	if err == nil {
		err = c.DB.Reader.QueryRowContext(ctx, "SELECT position FROM checkpoints WHERE reader = $1", c.Reader).Scan(&c.at)
	}
	if err != nil {
		return "", err
	}
	head, err := store.Head(ctx)
	if err != nil || c.at <= head {
		return c.at, err
	}
	// The log has been restored from a backup. Unless that is saved now, the next try would skip what comes meanwhile.
	return head, c.Move(ctx, head)
}

// ErrOvertaken says that another replica has done the same work first, as one may while the lead changes hands.
var ErrOvertaken = errors.New("another replica has done this first")

// Move saves a position and runs the statements, all or nothing.
func (c *Checkpoint) Move(ctx context.Context, to eventstore.Position, with ...sqldb.Statement) error {
	move := sqldb.Statement{SQL: "UPDATE checkpoints SET position = $1 WHERE reader = $2 AND position = $3", Args: []any{string(to), c.Reader, string(c.at)}}
	moved, err := c.DB.WriteIf(ctx, move, with)
	if moved {
		c.at = to
	} else if err == nil {
		err = ErrOvertaken
	}
	return err
}
