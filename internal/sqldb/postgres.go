package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

const (
	postgresWriters = 2
	connectTimeout  = 5 * time.Second
	// maxSilence is how long a connection may keep a caller waiting before it counts as dead. It is longer than
	// statement_timeout, so a server that is alive answers first.
	maxSilence = 10 * time.Second
)

// Settings of sessions. They override the server's, since Usher's guarantees rest on them.
const (
	// A paused replica loses its session, and with it its locks, after two seconds.
	everySession = `SET idle_in_transaction_session_timeout = '2s'; SET default_transaction_isolation = 'read committed';
		SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';`
	// Plans are kept, and one that was made while a table was small must not scan it when it is large. Without the
	// last setting, a scan that cannot be avoided would look costly enough to compile.
	briefSession    = `SET statement_timeout = '8s'; SET enable_seqscan = off; SET jit = off;`
	longSession     = `SET statement_timeout = 0; SET idle_session_timeout = '2s';`
	readOnlySession = `SET default_transaction_read_only = on;`
	// migrationLock is held until its session ends. The first number spells USHR, and append_events has lock 1.
	migrationLock = `SELECT pg_advisory_lock(x'55534852'::integer, 0);`
)

// postgres is the way to one database.
type postgres struct {
	config *pgx.ConnConfig
	// session is what every connection begins with.
	session string
}

// OpenPostgres opens a PostgreSQL database, migrating its tables of one kind as needed. Several kinds can share a
// database, and several processes can open it at once. No error shows the URL's password.
func OpenPostgres(ctx context.Context, url string, kind Kind) (*DB, error) {
	return openPostgres(ctx, url, kind, true)
}

// ErrEmpty is the error of ReadPostgres for a database that no server has used.
var ErrEmpty = errors.New("it holds no such Usher data: check the URL, or run usher serve once")

// ReadPostgres opens a PostgreSQL database that has been migrated, and can never change it.
func ReadPostgres(ctx context.Context, url string, kind Kind) (*DB, error) {
	return openPostgres(ctx, url, kind, false)
}

func openPostgres(ctx context.Context, url string, kind Kind, writable bool) (*DB, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, fmt.Errorf("open the %s database: %w", kind, err)
	}
	p := &postgres{config: config, session: everySession}
	if !writable {
		p.session += readOnlySession
	}
	if err := p.migrate(ctx, kind, writable); err != nil {
		return nil, fmt.Errorf("open the %s in PostgreSQL database %q at %s:%d: %w", kind, config.Database, config.Host, config.Port, err)
	}
	return &DB{
		Writer:   p.pool(p.watched(), postgresWriters, briefSession),
		Reader:   p.pool(p.watched(), readers, briefSession+readOnlySession),
		postgres: p,
	}, nil
}

// urlPattern refuses a password with an unescaped delimiter, part of which would be taken for a host or a database,
// and then shown in errors.
var urlPattern = regexp.MustCompile(`^postgres(ql)?://([^@/?#]*@)?[^@]*$`)

func parseURL(url string) (*pgx.ConnConfig, error) {
	malformed := errors.New("its URL must have the form postgres://user:password@host:5432/database?sslmode=verify-full, with any of @/?#% in the password percent-encoded")
	if !urlPattern.MatchString(url) {
		return nil, malformed
	}
	config, err := pgx.ParseConfig(url)
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("its URL names a file that cannot be read: %w", file)
	} else if err != nil {
		return nil, malformed // the parser's errors quote the URL
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "usher"
	}
	// Keep-alives find a dead server for the connections that have no limit on silence.
	dialer := net.Dialer{KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: maxSilence, Interval: connectTimeout, Count: 3}}
	config.DialFunc = dialer.DialContext
	return config, nil
}

// watched returns a configuration whose connections are closed when they keep a caller waiting for maxSilence.
func (p *postgres) watched() *pgx.ConnConfig {
	config := p.config.Copy()
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := p.config.DialFunc(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConn{conn}, nil
	}
	return config
}

// watchedConn uses timers, because the driver keeps the connection's deadlines for contexts.
type watchedConn struct{ net.Conn }

func (c watchedConn) Read(b []byte) (int, error) {
	defer time.AfterFunc(maxSilence, c.giveUp).Stop()
	return c.Conn.Read(b)
}

// Write allows maxSilence for each piece, so that a slow link is not taken for a dead one.
func (c watchedConn) Write(b []byte) (written int, err error) {
	const piece = 1 << 20
	for written < len(b) && err == nil {
		var n int
		watch := time.AfterFunc(maxSilence, c.giveUp)
		n, err = c.Conn.Write(b[written:min(written+piece, len(b))])
		watch.Stop()
		written += n
	}
	return written, err
}

func (c watchedConn) giveUp() { _ = c.Close() }

func (p *postgres) pool(config *pgx.ConnConfig, connections int, session string) *sql.DB {
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		return p.begin(ctx, conn, session)
	}))
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	db.SetConnMaxIdleTime(time.Minute)
	return db
}

// begin sets a new connection up, or closes it.
func (p *postgres) begin(ctx context.Context, conn *pgx.Conn, session string) error {
	_, err := conn.Exec(ctx, p.session+session)
	if err != nil {
		_ = conn.Close(ctx)
	}
	return err
}

func (p *postgres) migrate(ctx context.Context, kind Kind, writable bool) error {
	session := longSession
	if writable {
		// The lock is the connection's own, so it also covers the making of the version table.
		session += migrationLock
	}
	db := p.pool(p.config, 1, session)
	defer db.Close()
	var (
		table    = "usher_" + string(kind) + "_version"
		encoding string
		exists   bool
	)
	err := db.QueryRowContext(ctx, "SELECT current_setting('server_encoding'), to_regclass($1) IS NOT NULL", table).Scan(&encoding, &exists)
	switch {
	case err != nil:
		return explain(err)
	case encoding != "UTF8":
		return fmt.Errorf("its encoding is %s: create it with ENCODING 'UTF8'", encoding)
	case !exists && !writable:
		return ErrEmpty
	}
	return migrate(ctx, db, goose.DialectPostgres, "postgres/"+string(kind), writable, goose.WithTableName(table))
}

// explain adds to a failure to connect what the operator should do about it.
func explain(err error) error {
	advice := "check the URL's host, port and sslmode, and that the server is running and can be reached from here"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch {
		case strings.HasPrefix(refusal.Code, "28"):
			advice = "check the URL's user and password, and the server's pg_hba.conf"
		case refusal.Code == "3D000":
			advice = "create the database with createdb, or correct its name in the URL"
		}
	}
	return fmt.Errorf("%s (%w)", advice, err)
}
