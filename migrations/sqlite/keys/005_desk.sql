-- +goose Up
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
