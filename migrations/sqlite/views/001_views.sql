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
    ended_us   INTEGER NOT NULL,
    -- This is the company's name, or the file's, without case, accents or punctuation. Erasure clears it with the name.
    search     TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;
CREATE INDEX workflows_of_documents ON workflows (id, status, search) WHERE playbook = 'document';
CREATE INDEX workflows_by_status ON workflows (status, id);
CREATE INDEX workflows_by_client ON workflows (client_id, id);

CREATE TABLE reviews (
    id          TEXT PRIMARY KEY,
    workflow_id TEXT    NOT NULL,
    waiting     INTEGER NOT NULL,
    -- A review's place at the desk. Its reasons stand between commas, and one with no deadline has the latest possible.
    priority    INTEGER NOT NULL DEFAULT 0,
    due_us      INTEGER NOT NULL DEFAULT 0,
    assignee    TEXT NOT NULL DEFAULT '',
    reasons     TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;
CREATE INDEX reviews_in_order ON reviews (waiting, priority, due_us, id, assignee, reasons);
CREATE INDEX reviews_by_kind ON reviews (assignee, waiting, priority, reasons);
CREATE INDEX reviews_by_workflow ON reviews (workflow_id);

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
-- Queries repeat these conditions word for word. The columns after the position let a second filter skip the table.
CREATE INDEX audit_by_person ON audit (actor, position, decision, agent_id, time_us) WHERE actor <> 'orchestrator' AND actor <> agent_id;
CREATE INDEX audit_by_agent ON audit (agent_id, position, decision, time_us) WHERE agent_id <> '';
CREATE INDEX audit_by_decision ON audit (decision, position) WHERE decision NOT IN ('DISPATCH', 'REQUEST', 'ACCEPT');

-- Which positions of the audit log belong to which times: see projections/audit_clock.go.
CREATE TABLE audit_clock (
    tick    INTEGER PRIMARY KEY,
    reached TEXT NOT NULL,
    settled TEXT NOT NULL
);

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

-- Each count is kept twice: for its hour, and for its day in UTC. start_s is when that period starts.
CREATE TABLE kpi_tasks (
    period     TEXT    NOT NULL,
    start_s    INTEGER NOT NULL,
    playbook   TEXT    NOT NULL,
    step       TEXT    NOT NULL,
    role       TEXT    NOT NULL,
    ended      INTEGER NOT NULL,
    completed  INTEGER NOT NULL,
    first_pass INTEGER NOT NULL,
    escalated  INTEGER NOT NULL,
    retries    INTEGER NOT NULL,
    attempts   INTEGER NOT NULL,
    errors     INTEGER NOT NULL,
    PRIMARY KEY (period, start_s, playbook, step, role)
) WITHOUT ROWID;

-- total is in milliseconds for a time, which has a row for each bin, and in millionths of a dollar for a cost.
CREATE TABLE kpi_workflows (
    period  TEXT    NOT NULL,
    start_s INTEGER NOT NULL,
    figure  TEXT    NOT NULL,
    bin     INTEGER NOT NULL,
    n       INTEGER NOT NULL,
    total   INTEGER NOT NULL,
    PRIMARY KEY (period, start_s, figure, bin)
) WITHOUT ROWID;
