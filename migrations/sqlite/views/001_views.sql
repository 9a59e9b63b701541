-- +goose Up
-- Everything here is derived from the log, and can be dropped.
CREATE TABLE view_checkpoint (
    position TEXT NOT NULL,
    -- These name the record at that position, which tells whether the views belong to this log.
    stream   TEXT NOT NULL,
    version  INTEGER NOT NULL,
    record   TEXT NOT NULL
);
INSERT INTO view_checkpoint VALUES ('', '', 0, '');

CREATE TABLE workflows (
    id         TEXT PRIMARY KEY,
    playbook   TEXT    NOT NULL,
    client_id  TEXT    NOT NULL,
    company    TEXT    NOT NULL,
    source     TEXT    NOT NULL,
    status     TEXT    NOT NULL,
    started_us INTEGER NOT NULL,
    ended_us   INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX workflows_by_status ON workflows (status, id);

CREATE TABLE reviews (
    id          TEXT PRIMARY KEY,
    workflow_id TEXT    NOT NULL,
    waiting     INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX reviews_by_workflow ON reviews (workflow_id);

CREATE TABLE clients (
    id                  TEXT PRIMARY KEY,
    name                TEXT NOT NULL,
    country             TEXT NOT NULL,
    registration_number TEXT NOT NULL,
    contact_name        TEXT NOT NULL,
    contact_email       TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX workflows_by_client ON workflows (client_id, id);

CREATE TABLE agents (
    agent_id     TEXT PRIMARY KEY,
    role         TEXT    NOT NULL,
    region       TEXT    NOT NULL,
    capabilities TEXT    NOT NULL,
    current_load INTEGER NOT NULL,
    max_load     INTEGER NOT NULL,
    status       TEXT    NOT NULL
);

CREATE TABLE audit (
    position    TEXT PRIMARY KEY,
    time_us     INTEGER NOT NULL,
    decision    TEXT    NOT NULL,
    workflow_id TEXT    NOT NULL,
    task_id     TEXT    NOT NULL,
    agent_id    TEXT    NOT NULL,
    actor       TEXT    NOT NULL,
    reason      TEXT    NOT NULL
) WITHOUT ROWID;
CREATE INDEX audit_by_workflow ON audit (workflow_id, position);

CREATE TABLE dead_letters (
    position TEXT PRIMARY KEY,
    id       TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE parked (
    stream      TEXT PRIMARY KEY,
    version     INTEGER NOT NULL,
    workflow_id TEXT    NOT NULL,
    reason      TEXT    NOT NULL,
    time_us     INTEGER NOT NULL
);
