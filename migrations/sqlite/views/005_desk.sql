-- +goose Up
-- A review's place at the desk. Its reasons stand between commas, and one with no deadline has the latest possible.
ALTER TABLE reviews ADD COLUMN priority INTEGER NOT NULL DEFAULT 0;
ALTER TABLE reviews ADD COLUMN due_us INTEGER NOT NULL DEFAULT 0;
ALTER TABLE reviews ADD COLUMN assignee TEXT NOT NULL DEFAULT '';
ALTER TABLE reviews ADD COLUMN reasons TEXT NOT NULL DEFAULT '';
CREATE INDEX reviews_in_order ON reviews (waiting, priority, due_us, id, assignee, reasons);
CREATE INDEX reviews_by_kind ON reviews (assignee, waiting, priority, reasons);
