-- +goose Up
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
