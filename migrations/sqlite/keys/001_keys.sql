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

-- A restart is a checkpoint with which an operator gave up all before it.
CREATE TABLE signed_checkpoints (
    number  INTEGER PRIMARY KEY,
    restart INTEGER NOT NULL,
    note    BLOB    NOT NULL
);
CREATE INDEX signed_checkpoints_restarts ON signed_checkpoints (number) WHERE restart = 1;

-- The Merkle tree above each 256 events. It is derived from the log, and safe to lose.
CREATE TABLE tiles (
    tile          INTEGER PRIMARY KEY,
    last_position TEXT NOT NULL,
    hashes        BLOB NOT NULL
);
CREATE INDEX tiles_by_position ON tiles (last_position);

-- Webhook subscriptions. Their signing secrets are derived from their ids, and are not stored.
CREATE TABLE subscriptions (
    id         TEXT PRIMARY KEY,
    -- This is JSON: the address, the filter and who made it.
    terms      TEXT    NOT NULL,
    -- Each rewind adds one, so that a delivery that began before it cannot save its progress over it.
    generation INTEGER NOT NULL,
    -- This is JSON: how far delivery has come, and its last error.
    progress   TEXT    NOT NULL
);

-- Console sessions and one-time links, by the SHA-256 of their secrets. Each lasts no longer than the token whose hash
-- it names. One from the identity provider names none.
CREATE TABLE sessions (
    hash       BLOB PRIMARY KEY,
    kind       TEXT    NOT NULL,
    name       TEXT    NOT NULL,
    role       TEXT    NOT NULL,
    token      BLOB,
    expires_us INTEGER NOT NULL
);

-- The staff who have signed in through the identity provider, so that cases can be assigned to them.
CREATE TABLE people (
    name    TEXT PRIMARY KEY,
    role    TEXT    NOT NULL,
    seen_us INTEGER NOT NULL
);

-- The alerts that have yet to resolve, as JSON. The name is an event's id, or a rule and a role.
CREATE TABLE alerts (
    name   TEXT PRIMARY KEY,
    id     TEXT NOT NULL,
    kind   TEXT NOT NULL,
    status TEXT NOT NULL,
    body   TEXT NOT NULL
);

-- What each sink has yet to take, in order.
CREATE TABLE alert_outbox (
    sink  TEXT    NOT NULL,
    place INTEGER NOT NULL,
    body  TEXT    NOT NULL,
    PRIMARY KEY (sink, place)
);
