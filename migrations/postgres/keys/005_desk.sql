-- +goose Up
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
