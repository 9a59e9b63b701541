package sqldb

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// CopySQLite writes a database, as it is at one moment, to a new file. It holds up no writer, and takes any version
// of the schema.
func CopySQLite(ctx context.Context, path, to string) error {
	if _, err := os.Stat(path); err != nil {
		return err // connecting would create it
	}
	to, err := filepath.Abs(to) // a name that starts with "file:" would be read as a URL
	if err != nil {
		return err
	}
	db, err := connect(path, 1)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "VACUUM INTO $1", to)
	return errors.Join(err, db.Close())
}
