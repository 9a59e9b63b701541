-- +goose Up
-- Webhook subscriptions. Their signing secrets are derived from their ids, and are not stored.
CREATE TABLE subscriptions (
    id         TEXT PRIMARY KEY,
    -- This is JSON: the address, the filter and who made it.
    terms      TEXT    NOT NULL,
    -- Each rewind adds one, so that a delivery that began before it cannot save its progress over it.
    generation INTEGER NOT NULL,
    -- This is JSON: how far delivery has come, and its last error.
    progress   TEXT    NOT NULL
);
