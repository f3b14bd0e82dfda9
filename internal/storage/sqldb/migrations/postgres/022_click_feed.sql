-- +goose Up
ALTER TABLE click_log
    ADD COLUMN trimmed_seq bigint NOT NULL DEFAULT 0,
    ADD COLUMN trimmed_nonce bigint NOT NULL DEFAULT 0,
    ADD COLUMN feed_bytes bigint NOT NULL DEFAULT 0,
    ADD COLUMN purged_seq bigint NOT NULL DEFAULT 0,
    ADD COLUMN erased_seq bigint NOT NULL DEFAULT 0;
UPDATE click_log SET trimmed_seq = done_seq;

ALTER TABLE click_blocks
    ADD COLUMN nonce bigint NOT NULL DEFAULT 0,
    ADD COLUMN first_links bytea;
DELETE FROM click_blocks WHERE seq <= (SELECT done_seq FROM click_log);

CREATE INDEX moved_links_by_owner ON moved_links (owner_id, moved_at);
