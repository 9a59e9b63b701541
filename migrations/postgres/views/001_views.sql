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
    ended_us   bigint NOT NULL
);
CREATE INDEX workflows_by_status ON workflows (status, id);

CREATE TABLE reviews (
    id          text COLLATE "C" PRIMARY KEY,
    workflow_id text COLLATE "C" NOT NULL,
    waiting     bigint NOT NULL
);
CREATE INDEX reviews_by_workflow ON reviews (workflow_id);

CREATE TABLE clients (
    id                  text COLLATE "C" PRIMARY KEY,
    name                text NOT NULL,
    country             text NOT NULL,
    registration_number text NOT NULL,
    contact_name        text NOT NULL,
    contact_email       text NOT NULL
);
CREATE INDEX workflows_by_client ON workflows (client_id, id);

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
    decision    text NOT NULL,
    workflow_id text COLLATE "C" NOT NULL,
    task_id     text NOT NULL,
    agent_id    text COLLATE "C" NOT NULL,
    actor       text NOT NULL,
    reason      text NOT NULL
);
CREATE INDEX audit_by_workflow ON audit (workflow_id, position);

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
