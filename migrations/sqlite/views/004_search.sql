-- +goose Up
-- This is the company's name, or the file's, without case, accents or punctuation. Erasure clears it with the name.
ALTER TABLE workflows ADD COLUMN search TEXT NOT NULL DEFAULT '';
CREATE INDEX workflows_of_documents ON workflows (id, status, search) WHERE playbook = 'document';
