-- +goose Up

-- An upper bound of the click totals in each zone of 64 consecutive link IDs; see click_zones.go. Triggers keep it, so
-- it also follows what servers of earlier releases write.
--
-- The triggers never wait for a lock. The table has no unique key for that reason: a bound is raised by inserting a
-- row, and deleting those lower ones that nobody has locked. A zone can thus have several rows, of which the highest
-- counts.
CREATE TABLE click_zones (
    zone_id bigint NOT NULL,
    bound   bigint NOT NULL
);
CREATE INDEX click_zones_by_id ON click_zones (zone_id);
CREATE INDEX click_zones_by_bound ON click_zones (bound, zone_id);
-- Without this, rows could not be deleted in a database that publishes all its tables.
ALTER TABLE click_zones REPLICA IDENTITY FULL;

-- A transaction that finds a bound high enough writes nothing, so that bound must not be lowered before it commits. It
-- therefore shares the advisory lock (1096043520, 0), which lowering takes exclusively. If it cannot have the lock at
-- once, or if its snapshot may be older than the lock, it relies on no bound and writes its own.
--
-- A session keeps the plans of these functions. Their settings keep it from choosing to scan a table that is still
-- small, and "bound + 0" from choosing the wrong index.
-- +goose StatementBegin
CREATE FUNCTION raise_click_bounds() RETURNS trigger LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    may_rely boolean;
BEGIN
    IF NOT EXISTS (SELECT FROM written) THEN
        RETURN NULL;
    END IF;
    may_rely := current_setting('transaction_isolation') = 'read committed'
        AND pg_try_advisory_xact_lock_shared(1096043520, 0);

    -- A total that grows gets some slack, so that most of its increments write nothing here.
    WITH raised AS (
        SELECT link_id / 64 AS zone_id,
            max(clicks + CASE TG_OP WHEN 'UPDATE' THEN greatest(clicks - imported, 0) / 16 ELSE 0 END) AS bound
        FROM written w
        WHERE clicks > 0 AND NOT (may_rely AND EXISTS (
            SELECT FROM click_zones z WHERE z.zone_id = w.link_id / 64 AND z.bound + 0 >= w.clicks OFFSET 0))
        GROUP BY 1
    ), superseded AS (
        DELETE FROM click_zones WHERE ctid = ANY (ARRAY(
            SELECT lesser.ctid FROM raised r CROSS JOIN LATERAL (
                SELECT ctid FROM click_zones z WHERE z.zone_id = r.zone_id AND z.bound + 0 <= r.bound
                FOR UPDATE SKIP LOCKED) lesser))
    )
    INSERT INTO click_zones (zone_id, bound) SELECT zone_id, bound FROM raised;
    RETURN NULL;
END
$$;
-- +goose StatementEnd

-- If another transaction relies on the bounds, they stay as they are. One that is too high only costs a list a look.
-- +goose StatementBegin
CREATE FUNCTION lower_click_bounds() RETURNS trigger LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM deleted) OR current_setting('transaction_isolation') <> 'read committed' THEN
        RETURN NULL;
    END IF;
    IF NOT pg_try_advisory_xact_lock(1096043520, 0) THEN
        RETURN NULL;
    END IF;

    -- One statement has one snapshot, so it deletes only the bounds of totals that it sees.
    WITH zones AS (
        SELECT DISTINCT link_id / 64 AS zone_id FROM deleted
    ), superseded AS (
        DELETE FROM click_zones WHERE ctid = ANY (ARRAY(
            SELECT former.ctid FROM zones CROSS JOIN LATERAL (
                SELECT ctid FROM click_zones z WHERE z.zone_id = zones.zone_id FOR UPDATE SKIP LOCKED) former))
    )
    INSERT INTO click_zones (zone_id, bound)
    SELECT zone_id, bound FROM zones CROSS JOIN LATERAL (
        SELECT max(clicks) AS bound FROM link_totals WHERE link_id BETWEEN zone_id * 64 AND zone_id * 64 + 63) highest
    WHERE bound > 0;
    RETURN NULL;
END
$$;
-- +goose StatementEnd

CREATE TRIGGER bound_new_totals AFTER INSERT ON link_totals REFERENCING NEW TABLE AS written
    FOR EACH STATEMENT EXECUTE FUNCTION raise_click_bounds();
CREATE TRIGGER bound_changed_totals AFTER UPDATE ON link_totals REFERENCING NEW TABLE AS written
    FOR EACH STATEMENT EXECUTE FUNCTION raise_click_bounds();
CREATE TRIGGER lower_click_bounds AFTER DELETE ON link_totals REFERENCING OLD TABLE AS deleted
    FOR EACH STATEMENT EXECUTE FUNCTION lower_click_bounds();
-- A bulk load that turns off triggers, to skip the checks of foreign keys, must still raise the bounds.
ALTER TABLE link_totals ENABLE ALWAYS TRIGGER bound_new_totals, ENABLE ALWAYS TRIGGER bound_changed_totals;

-- A background job adds the bounds of the totals that exist already.
INSERT INTO settings (name, value) SELECT 'click_zones_after', '0' WHERE EXISTS (SELECT 1 FROM link_totals);
