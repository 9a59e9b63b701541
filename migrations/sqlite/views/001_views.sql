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
CREATE INDEX workflows_by_client ON workflows (client_id, id);

CREATE TABLE clients (
    id          TEXT PRIMARY KEY,
    workflow_id TEXT NOT NULL,
    -- These are the positions of its first record, and of that or its latest correction.
    position    TEXT NOT NULL,
    corrected   TEXT NOT NULL,
    -- This is rejected or cancelled from the moment that its first workflow is.
    stopped     TEXT NOT NULL DEFAULT '',
    merged_into TEXT NOT NULL DEFAULT '',
    merged_by   TEXT NOT NULL DEFAULT '',
    merged_us   INTEGER NOT NULL DEFAULT 0,
    erased      INTEGER NOT NULL DEFAULT 0,
    -- This is the application or Intake's record, whichever is later, as JSON.
    details     TEXT NOT NULL
);
CREATE INDEX clients_by_link ON clients (merged_into) WHERE merged_into <> '';

-- What a client can be found by: identifiers, domains, names and addresses.
CREATE TABLE client_keys (
    client_id TEXT NOT NULL,
    key       TEXT NOT NULL,
    position  TEXT NOT NULL,
    PRIMARY KEY (client_id, key)
) WITHOUT ROWID;
CREATE INDEX client_keys_by_key ON client_keys (key, position);

CREATE TABLE interactions (
    client_id   TEXT NOT NULL,
    -- The digest tells a repeat, and the place puts a client's interactions in the log's order.
    digest      TEXT NOT NULL,
    place       TEXT NOT NULL,
    kind        TEXT NOT NULL,
    -- This names the model whose vectors it has, if any.
    model       TEXT NOT NULL DEFAULT '',
    terms       TEXT NOT NULL,
    id          TEXT NOT NULL,
    time_us     INTEGER NOT NULL,
    workflow_id TEXT NOT NULL,
    author      TEXT NOT NULL,
    subject     TEXT NOT NULL,
    body        TEXT NOT NULL,
    PRIMARY KEY (client_id, digest)
) WITHOUT ROWID;
CREATE INDEX interactions_by_model ON interactions (model);

CREATE TABLE vectors (
    client_id TEXT    NOT NULL,
    digest    TEXT    NOT NULL,
    passage   INTEGER NOT NULL,
    model     TEXT    NOT NULL,
    embedding BLOB    NOT NULL,
    PRIMARY KEY (client_id, digest, passage)
) WITHOUT ROWID;
-- +goose StatementBegin
CREATE TRIGGER vectors_go_with_interactions AFTER DELETE ON interactions BEGIN
    DELETE FROM vectors WHERE client_id = old.client_id AND digest = old.digest;
END;
-- +goose StatementEnd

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

-- The entries of the audit log that hold a person's words, each with the reason code that erasure leaves in their place.
CREATE TABLE audit_words (
    family   TEXT NOT NULL,
    position TEXT NOT NULL,
    code     TEXT NOT NULL,
    PRIMARY KEY (family, position)
) WITHOUT ROWID;

-- The clients that have had a legal hold or a request for erasure.
CREATE TABLE erasures (
    client_id TEXT PRIMARY KEY,
    family    TEXT NOT NULL,
    held      INTEGER NOT NULL DEFAULT 0,
    stage     INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX erasures_due ON erasures (client_id) WHERE stage = 1;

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
