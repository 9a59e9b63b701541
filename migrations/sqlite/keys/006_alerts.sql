-- +goose Up
-- The alerts that have yet to resolve, as JSON. The name is an event's id, or a rule and a role.
CREATE TABLE alerts (
    name   TEXT PRIMARY KEY,
    id     TEXT NOT NULL,
    kind   TEXT NOT NULL,
    status TEXT NOT NULL,
    body   TEXT NOT NULL
);

-- What each sink has yet to take, in order.
CREATE TABLE alert_outbox (
    sink  TEXT    NOT NULL,
    place INTEGER NOT NULL,
    body  TEXT    NOT NULL,
    PRIMARY KEY (sink, place)
);
