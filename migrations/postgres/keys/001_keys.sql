-- +goose Up
-- Each key is wrapped by the master key. A destroyed one's row stays, empty, as its tombstone.
CREATE TABLE keys (
    id       text COLLATE "C" PRIMARY KEY,
    material bytea NOT NULL
);

-- Bearer tokens, by their SHA-256.
CREATE TABLE tokens (
    hash       bytea PRIMARY KEY,
    name       text COLLATE "C" NOT NULL UNIQUE,
    role       text NOT NULL,
    agent_role text NOT NULL,
    created_us bigint NOT NULL
);

-- How far each reader with outside effects has come. A rebuild of the views leaves these alone.
CREATE TABLE checkpoints (
    reader   text COLLATE "C" PRIMARY KEY,
    position text COLLATE "C" NOT NULL
);

-- Who runs the control loop. A term is one unbroken tenure, and expires_us is on the database's clock.
CREATE TABLE leases (
    name       text COLLATE "C" PRIMARY KEY,
    term       text NOT NULL,
    holder     text NOT NULL,
    address    text NOT NULL,
    expires_us bigint NOT NULL
);

-- What the first server to start lays down for all that follow.
CREATE TABLE settings (
    name  text COLLATE "C" PRIMARY KEY,
    value text NOT NULL
);

-- What the sandbox's servers have received, so that it passes from replica to replica. It is empty in live use.
CREATE TABLE sandbox (
    list    text COLLATE "C",
    line    bigint,
    content bytea NOT NULL,
    PRIMARY KEY (list, line)
);

-- A restart is a checkpoint with which an operator gave up all before it.
CREATE TABLE signed_checkpoints (
    number  bigint PRIMARY KEY,
    restart integer NOT NULL,
    note    bytea   NOT NULL
);
CREATE INDEX signed_checkpoints_restarts ON signed_checkpoints (number) WHERE restart = 1;

-- The Merkle tree above each 256 events. It is derived from the log, and safe to lose.
CREATE TABLE tiles (
    tile          bigint PRIMARY KEY,
    last_position text COLLATE "C" NOT NULL,
    hashes        bytea NOT NULL
);
CREATE INDEX tiles_by_position ON tiles (last_position);

-- Webhook subscriptions. Their signing secrets are derived from their ids, and are not stored.
CREATE TABLE subscriptions (
    id         text COLLATE "C" PRIMARY KEY,
    -- This is JSON: the address, the filter and who made it.
    terms      text NOT NULL,
    -- Each rewind adds one, so that a delivery that began before it cannot save its progress over it.
    generation bigint NOT NULL,
    -- This is JSON: how far delivery has come, and its last error.
    progress   text NOT NULL
);

-- Console sessions and one-time links, by the SHA-256 of their secrets. Each lasts no longer than the token whose hash
-- it names. One from the identity provider names none.
CREATE TABLE sessions (
    hash       bytea PRIMARY KEY,
    kind       text NOT NULL,
    name       text NOT NULL,
    role       text NOT NULL,
    token      bytea,
    expires_us bigint NOT NULL
);

-- The staff who have signed in through the identity provider, so that cases can be assigned to them.
CREATE TABLE people (
    name    text COLLATE "C" PRIMARY KEY,
    role    text NOT NULL,
    seen_us bigint NOT NULL
);

-- The alerts that have yet to resolve, as JSON. The name is an event's id, or a rule and a role.
CREATE TABLE alerts (
    name   text COLLATE "C" PRIMARY KEY,
    id     text NOT NULL,
    kind   text NOT NULL,
    status text NOT NULL,
    body   text NOT NULL
);

-- What each sink has yet to take, in order.
CREATE TABLE alert_outbox (
    sink  text COLLATE "C" NOT NULL,
    place bigint NOT NULL,
    body  text NOT NULL,
    PRIMARY KEY (sink, place)
);
