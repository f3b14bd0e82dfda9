-- +goose Up
ALTER TABLE link_totals
    ADD COLUMN first_clicked_at bigint NOT NULL DEFAULT 0,
    ADD COLUMN last_clicked_at bigint NOT NULL DEFAULT 0;
ALTER TABLE deferred_totals
    ADD COLUMN first_clicked_at bigint NOT NULL DEFAULT 0,
    ADD COLUMN last_clicked_at bigint NOT NULL DEFAULT 0;

CREATE TABLE click_log (
    id            integer PRIMARY KEY CHECK (id = 1),
    last_seq      bigint NOT NULL,
    done_seq      bigint NOT NULL,
    complete_from bigint NOT NULL,
    gap_cause     text NOT NULL
);
INSERT INTO click_log
SELECT 1, 0, 0, CASE WHEN EXISTS (SELECT FROM tallies) OR EXISTS (SELECT FROM pending_tallies)
    THEN floor(extract(epoch FROM now())) + 1 ELSE 0 END, 'unlogged';

-- Blocks are packed already, so compressing them is not worth the time. Deleted ones are vacuumed after a fixed number
-- of rows, where the default would wait for a fifth of the table.
CREATE TABLE click_blocks (
    seq         bigint PRIMARY KEY,
    recorded_at bigint NOT NULL,
    first_at    bigint NOT NULL,
    last_at     bigint NOT NULL,
    clicks      bigint NOT NULL,
    bytes       bigint NOT NULL,
    block       bytea NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, toast.autovacuum_vacuum_scale_factor = 0);
ALTER TABLE click_blocks ALTER block SET STORAGE EXTERNAL;

CREATE TABLE click_segments (
    id       bigint PRIMARY KEY,
    seq      bigint NOT NULL,
    first_at bigint NOT NULL,
    last_at  bigint NOT NULL,
    clicks   bigint NOT NULL,
    bytes    bigint NOT NULL,
    state    text NOT NULL
);

CREATE TABLE click_chunks (
    segment_id bigint NOT NULL REFERENCES click_segments ON DELETE CASCADE,
    position   bigint NOT NULL,
    min_owner  bigint NOT NULL,
    max_owner  bigint NOT NULL,
    min_link   bigint NOT NULL,
    max_link   bigint NOT NULL,
    block      bytea NOT NULL,
    PRIMARY KEY (segment_id, position, min_owner, max_owner, min_link, max_link)
) WITH (autovacuum_vacuum_scale_factor = 0, toast.autovacuum_vacuum_scale_factor = 0);
ALTER TABLE click_chunks ALTER block SET STORAGE EXTERNAL;

CREATE TABLE click_tombstones (
    link_id bigint NOT NULL,
    seq     bigint NOT NULL,
    PRIMARY KEY (link_id, seq)
);
CREATE INDEX click_tombstones_by_seq ON click_tombstones (seq);

CREATE TABLE former_targets (
    link_id     bigint NOT NULL,
    target_id   bigint NOT NULL,
    replaced_at bigint NOT NULL,
    url         text NOT NULL,
    PRIMARY KEY (link_id, target_id)
);
CREATE INDEX former_targets_by_age ON former_targets (replaced_at);

CREATE TABLE leases (
    name       text PRIMARY KEY,
    holder     bigint NOT NULL,
    expires_at bigint NOT NULL
);

CREATE TABLE clickhouse_home (
    id         integer PRIMARY KEY CHECK (id = 1),
    table_name text NOT NULL,
    instance   text NOT NULL,
    left_at    bigint NOT NULL
);

CREATE TABLE parked_tombstones (
    link_id bigint NOT NULL,
    seq     bigint NOT NULL,
    PRIMARY KEY (link_id, seq)
);
