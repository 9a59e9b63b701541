-- +goose Up
-- Position and stream are the only indexes: each further one slows every append as the log grows.
CREATE TABLE events (
    position  INTEGER PRIMARY KEY,
    id        TEXT    NOT NULL,
    stream    TEXT    NOT NULL,
    version   INTEGER NOT NULL,
    type      TEXT    NOT NULL,
    schema    INTEGER NOT NULL,
    time_us   INTEGER NOT NULL,
    actor     TEXT    NOT NULL,
    workflow  TEXT    NOT NULL,
    cause     TEXT    NOT NULL,
    clear     BLOB,
    sealed    BLOB,
    prev_hash BLOB    NOT NULL,
    hash      BLOB    NOT NULL,
    UNIQUE (stream, version)
);
