-- +goose Up
-- Everything here is derived from the log, and can be dropped. Keys sort by their bytes, as cursors do.
CREATE TABLE view_checkpoint (
    position text COLLATE "C" NOT NULL,
    -- These name the record at that position, which tells whether the views belong to this log.
    stream   text COLLATE "C" NOT NULL,
    version  bigint NOT NULL,
    record   text NOT NULL
);
INSERT INTO view_checkpoint VALUES ('', '', 0, '');

CREATE TABLE workflows (
    id         text COLLATE "C" PRIMARY KEY,
    playbook   text NOT NULL,
    client_id  text COLLATE "C" NOT NULL,
    company    text NOT NULL,
    source     text NOT NULL,
    status     text COLLATE "C" NOT NULL,
    started_us bigint NOT NULL,
    ended_us   bigint NOT NULL,
    -- This is the company's name, or the file's, without case, accents or punctuation. Erasure clears it with the name.
    search     text COLLATE "C" NOT NULL DEFAULT ''
);
CREATE INDEX workflows_of_documents ON workflows (id, status, search) WHERE playbook = 'document';
CREATE INDEX workflows_by_status ON workflows (status, id);
CREATE INDEX workflows_by_client ON workflows (client_id, id);

CREATE TABLE reviews (
    id          text COLLATE "C" PRIMARY KEY,
    workflow_id text COLLATE "C" NOT NULL,
    waiting     bigint NOT NULL,
    -- A review's place at the desk. Its reasons stand between commas, and one with no deadline has the latest possible.
    priority    bigint NOT NULL DEFAULT 0,
    due_us      bigint NOT NULL DEFAULT 0,
    assignee    text COLLATE "C" NOT NULL DEFAULT '',
    reasons     text COLLATE "C" NOT NULL DEFAULT ''
);
CREATE INDEX reviews_in_order ON reviews (waiting, priority, due_us, id, assignee, reasons);
CREATE INDEX reviews_by_kind ON reviews (assignee, waiting, priority, reasons);
CREATE INDEX reviews_by_workflow ON reviews (workflow_id);

CREATE TABLE clients (
    id          text COLLATE "C" PRIMARY KEY,
    workflow_id text COLLATE "C" NOT NULL,
    -- These are the positions of its first record, and of that or its latest correction.
    position    text COLLATE "C" NOT NULL,
    corrected   text COLLATE "C" NOT NULL,
    -- This is rejected or cancelled from the moment that its first workflow is.
    stopped     text NOT NULL DEFAULT '',
    merged_into text COLLATE "C" NOT NULL DEFAULT '',
    merged_by   text NOT NULL DEFAULT '',
    merged_us   bigint NOT NULL DEFAULT 0,
    erased      bigint NOT NULL DEFAULT 0,
    -- This is the application or Intake's record, whichever is later, as JSON.
    details     text NOT NULL
);
CREATE INDEX clients_by_link ON clients (merged_into) WHERE merged_into <> '';

-- What a client can be found by: identifiers, domains, names and addresses.
CREATE TABLE client_keys (
    client_id text COLLATE "C" NOT NULL,
    key       text COLLATE "C" NOT NULL,
    position  text COLLATE "C" NOT NULL,
    PRIMARY KEY (client_id, key)
);
CREATE INDEX client_keys_by_key ON client_keys (key, position);

CREATE TABLE interactions (
    client_id   text COLLATE "C" NOT NULL,
    -- The digest tells a repeat, and the place puts a client's interactions in the log's order.
    digest      text COLLATE "C" NOT NULL,
    place       text COLLATE "C" NOT NULL,
    kind        text NOT NULL,
    -- This names the model whose vectors it has, if any.
    model       text COLLATE "C" NOT NULL DEFAULT '',
    terms       text NOT NULL,
    id          text NOT NULL,
    time_us     bigint NOT NULL,
    workflow_id text NOT NULL,
    author      text NOT NULL,
    subject     text NOT NULL,
    body        text NOT NULL,
    PRIMARY KEY (client_id, digest)
);
CREATE INDEX interactions_by_model ON interactions (model);

-- The table of vectors is made at the first start that finds pgvector, which may be long after this migration.

CREATE TABLE agents (
    agent_id     text COLLATE "C" PRIMARY KEY,
    role         text NOT NULL,
    region       text NOT NULL,
    capabilities text NOT NULL,
    current_load bigint NOT NULL,
    max_load     bigint NOT NULL,
    status       text COLLATE "C" NOT NULL
);

CREATE TABLE audit (
    position    text COLLATE "C" PRIMARY KEY,
    time_us     bigint NOT NULL,
    decision    text COLLATE "C" NOT NULL,
    workflow_id text COLLATE "C" NOT NULL,
    task_id     text NOT NULL,
    agent_id    text COLLATE "C" NOT NULL,
    actor       text COLLATE "C" NOT NULL,
    reason      text NOT NULL
);
CREATE INDEX audit_by_workflow ON audit (workflow_id, position);
-- Queries repeat these conditions word for word. The columns after the position let a second filter skip the table.
CREATE INDEX audit_by_person ON audit (actor, position, decision, agent_id, time_us) WHERE actor <> 'orchestrator' AND actor <> agent_id;
CREATE INDEX audit_by_agent ON audit (agent_id, position, decision, time_us) WHERE agent_id <> '';
CREATE INDEX audit_by_decision ON audit (decision, position) WHERE decision NOT IN ('DISPATCH', 'REQUEST', 'ACCEPT');

-- Which positions of the audit log belong to which times: see projections/audit_clock.go.
CREATE TABLE audit_clock (
    tick    bigint PRIMARY KEY,
    reached text COLLATE "C" NOT NULL,
    settled text COLLATE "C" NOT NULL
);

-- The entries of the audit log that hold a person's words, each with the reason code that erasure leaves in their place.
CREATE TABLE audit_words (
    family   text COLLATE "C" NOT NULL,
    position text COLLATE "C" NOT NULL,
    code     text NOT NULL,
    PRIMARY KEY (family, position)
);

-- The clients that have had a legal hold or a request for erasure.
CREATE TABLE erasures (
    client_id text COLLATE "C" PRIMARY KEY,
    family    text COLLATE "C" NOT NULL,
    held      bigint NOT NULL DEFAULT 0,
    stage     bigint NOT NULL DEFAULT 0
);
CREATE INDEX erasures_due ON erasures (client_id) WHERE stage = 1;

CREATE TABLE dead_letters (
    position text COLLATE "C" PRIMARY KEY,
    id       text COLLATE "C" NOT NULL
);

CREATE TABLE parked (
    stream      text COLLATE "C" PRIMARY KEY,
    version     bigint NOT NULL,
    workflow_id text COLLATE "C" NOT NULL,
    reason      text NOT NULL,
    time_us     bigint NOT NULL
);

-- Each count is kept twice: for its hour, and for its day in UTC. start_s is when that period starts.
CREATE TABLE kpi_tasks (
    period     text COLLATE "C" NOT NULL,
    start_s    bigint NOT NULL,
    playbook   text COLLATE "C" NOT NULL,
    step       text COLLATE "C" NOT NULL,
    role       text COLLATE "C" NOT NULL,
    ended      bigint NOT NULL,
    completed  bigint NOT NULL,
    first_pass bigint NOT NULL,
    escalated  bigint NOT NULL,
    retries    bigint NOT NULL,
    attempts   bigint NOT NULL,
    errors     bigint NOT NULL,
    PRIMARY KEY (period, start_s, playbook, step, role)
);

-- total is in milliseconds for a time, which has a row for each bin, and in millionths of a dollar for a cost.
CREATE TABLE kpi_workflows (
    period  text COLLATE "C" NOT NULL,
    start_s bigint NOT NULL,
    figure  text COLLATE "C" NOT NULL,
    bin     bigint NOT NULL,
    n       bigint NOT NULL,
    total   bigint NOT NULL,
    PRIMARY KEY (period, start_s, figure, bin)
);
