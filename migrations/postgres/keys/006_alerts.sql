-- +goose Up
-- The alerts that have yet to resolve, as JSON. The name is an event's id, or a rule and a role.
CREATE TABLE alerts (
    name   text PRIMARY KEY,
    id     text NOT NULL,
    kind   text NOT NULL,
    status text NOT NULL,
    body   text NOT NULL
);

-- What each sink has yet to take, in order.
CREATE TABLE alert_outbox (
    sink  text NOT NULL,
    place bigint NOT NULL,
    body  text NOT NULL,
    PRIMARY KEY (sink, place)
);
