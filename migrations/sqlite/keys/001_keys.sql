-- +goose Up
-- Each key is wrapped by the master key. A destroyed one's row stays, empty, as its tombstone.
CREATE TABLE keys (
    id       TEXT PRIMARY KEY,
    material BLOB NOT NULL
) WITHOUT ROWID;

-- Bearer tokens, by their SHA-256.
CREATE TABLE tokens (
    hash       BLOB PRIMARY KEY,
    name       TEXT    NOT NULL UNIQUE,
    role       TEXT    NOT NULL,
    agent_role TEXT    NOT NULL,
    created_us INTEGER NOT NULL
);

-- How far each reader with outside effects has come. A rebuild of the views leaves these alone.
CREATE TABLE checkpoints (
    reader   TEXT PRIMARY KEY,
    position TEXT NOT NULL
);

-- Who runs the control loop. A term is one unbroken tenure, and expires_us is on the database's clock.
CREATE TABLE leases (
    name       TEXT PRIMARY KEY,
    term       TEXT    NOT NULL,
    holder     TEXT    NOT NULL,
    address    TEXT    NOT NULL,
    expires_us INTEGER NOT NULL
);

-- What the first server to start lays down for all that follow.
CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
