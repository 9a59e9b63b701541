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
