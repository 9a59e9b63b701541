-- +goose Up
-- Position and stream are the only indexes: each further one slows every append as the log grows.
CREATE TABLE events (
    position  bigint PRIMARY KEY,
    id        text   NOT NULL,
    stream    text   COLLATE "C" NOT NULL,
    version   bigint NOT NULL,
    type      text   NOT NULL,
    schema    bigint NOT NULL,
    time_us   bigint NOT NULL,
    actor     text   NOT NULL,
    workflow  text   NOT NULL,
    cause     text   NOT NULL,
    clear     bytea,
    sealed    bytea,
    prev_hash bytea  NOT NULL,
    hash      bytea  NOT NULL,
    UNIQUE (stream, version)
);

-- append_events is one group commit. It is a single statement so that the server never waits for a client while it
-- holds the lock. The arrays have an element a record: callers numbers the callers, and opens marks each append's
-- first record. A caller's appends stop at its first conflict, and refused lists the records, from 1, where that was.
-- When the group is a repeat of one whose reply was lost, an append that is stored already is no conflict.
-- If the caller has found that the appends follow one another, leads names each stream and expected its version, and
-- the usual group, which has no conflict, is stored in one step.
-- +goose StatementBegin
CREATE FUNCTION append_events(
    writer text, repeated boolean, leads text[], expected bigint[], callers integer[], opens boolean[],
    ids text[], streams text[], types text[], actors text[], workflows text[], causes text[], versions bigint[], schemas bigint[],
    times bigint[], prev_hashes bytea[], hashes bytea[], clears bytea[], seals bytea[],
    OUT head bigint, OUT refused integer[]
) LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    r record;
    old_head bigint;
    stopped integer;
    stored boolean;
BEGIN
    -- The lock lasts until the commit is visible, so positions follow commit order and have no gaps.
    PERFORM pg_advisory_xact_lock(x'55534852'::integer, 1);
    old_head := coalesce((SELECT max(position) FROM events), 0);
    head := old_head;
    refused := '{}';
    IF leads IS NOT NULL AND NOT EXISTS (
        SELECT FROM unnest(leads, expected) AS t (stream, version)
        WHERE t.version <> coalesce((SELECT e.version FROM events e WHERE e.stream = t.stream ORDER BY e.version DESC LIMIT 1), 0)
    ) THEN
        INSERT INTO events SELECT generate_series(old_head + 1, old_head + cardinality(ids)), unnest(ids), unnest(streams),
            unnest(versions), unnest(types), unnest(schemas), unnest(times), unnest(actors), unnest(workflows), unnest(causes),
            unnest(clears), unnest(seals), unnest(prev_hashes), unnest(hashes);
        head := old_head + cardinality(ids);
        IF writer <> '' THEN
            PERFORM pg_notify('usher_events', writer);
        END IF;
        RETURN;
    END IF;
    FOR r IN
        SELECT * FROM unnest(callers, opens, ids, streams, versions, types, schemas, times, actors, workflows, causes, clears, seals, prev_hashes, hashes)
        WITH ORDINALITY AS t (caller, opening, id, stream, version, type, schema, time_us, actor, workflow, cause, clear, sealed, prev_hash, hash, n)
        ORDER BY n
    LOOP
        CONTINUE WHEN r.caller = stopped;
        IF r.opening THEN
            stored := false;
            IF r.version - 1 <> coalesce((SELECT e.version FROM events e WHERE e.stream = r.stream ORDER BY e.version DESC LIMIT 1), 0) THEN
                stored := repeated AND EXISTS (
                    SELECT FROM events e WHERE e.stream = r.stream AND e.version = r.version AND e.id = r.id AND e.hash = r.hash);
                IF NOT stored THEN
                    stopped := r.caller;
                    refused := refused || r.n::integer;
                    CONTINUE;
                END IF;
            END IF;
        END IF;
        CONTINUE WHEN stored;
        head := head + 1;
        INSERT INTO events VALUES (head, r.id, r.stream, r.version, r.type, r.schema, r.time_us, r.actor, r.workflow, r.cause, r.clear, r.sealed, r.prev_hash, r.hash);
    END LOOP;
    IF head > old_head AND writer <> '' THEN
        PERFORM pg_notify('usher_events', writer);
    END IF;
END
$$;
-- +goose StatementEnd
