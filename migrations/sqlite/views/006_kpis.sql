-- +goose Up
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
