package sqldb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/usher-onboarding/usher/internal/sleep"
)

// WithConn lends a writer's connection, for what database/sql cannot say. It is for PostgreSQL only.
func (db *DB) WithConn(ctx context.Context, use func(*pgx.Conn) error) error {
	conn, err := db.Writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) error {
		conn := raw.(*stdlib.Conn).Conn()
		defer db.evictPaused(ctx, conn.PgConn().PID())()
		return use(conn)
	})
}

// evict ends Usher's own sessions that block a given one and have waited two seconds for their client. A replica
// that was paused halfway through sending a pipeline is not idle, so no time-out of the server's ends it.
const evict = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
	WHERE pid = ANY (pg_blocking_pids($1)) AND usename = current_user AND application_name = current_setting('application_name')
	AND wait_event IN ('ClientRead', 'ClientWrite') AND state_change < now() - interval '2 seconds'`

// evictPaused clears the way for a session that is kept waiting, until stop is called.
func (db *DB) evictPaused(ctx context.Context, pid uint32) (stop func()) {
	const every = 500 * time.Millisecond
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	timer := time.AfterFunc(every, func() {
		defer close(done)
		for ctx.Err() == nil {
			_, _ = db.Reader.ExecContext(ctx, evict, int64(pid)) // the session's own time-out reports a lasting failure
			sleep.For(ctx, every)
		}
	})
	return func() {
		if cancel(); !timer.Stop() {
			<-done
		}
	}
}

// Listen hands the payloads of a channel's notifications to hear, until the context or its own connection fails.
// It begins with an empty one, which stands for any that were missed. It is for PostgreSQL only.
func (db *DB) Listen(ctx context.Context, channel string, hear func(payload string)) error {
	conn, err := pgx.ConnectConfig(ctx, db.postgres.watched())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if err := db.postgres.begin(ctx, conn, "LISTEN "+pgx.Identifier{channel}.Sanitize()); err != nil {
		return err
	}
	hear("")
	for {
		wait, cancel := context.WithTimeout(ctx, maxSilence/2)
		notification, err := conn.WaitForNotification(wait)
		cancel()
		if err == nil {
			hear(notification.Payload)
		} else if err := conn.Ping(ctx); err != nil { // tells a quiet channel from a dead connection
			return err
		}
	}
}
