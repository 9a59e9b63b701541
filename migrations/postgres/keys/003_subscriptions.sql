-- +goose Up
-- Webhook subscriptions. Their signing secrets are derived from their ids, and are not stored.
CREATE TABLE subscriptions (
    id         text COLLATE "C" PRIMARY KEY,
    -- This is JSON: the address, the filter and who made it.
    terms      text NOT NULL,
    -- Each rewind adds one, so that a delivery that began before it cannot save its progress over it.
    generation bigint NOT NULL,
    -- This is JSON: how far delivery has come, and its last error.
    progress   text NOT NULL
);
