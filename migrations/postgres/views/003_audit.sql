-- +goose Up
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
