-- +goose Up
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
