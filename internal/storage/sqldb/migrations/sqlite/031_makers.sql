-- +goose Up

-- The live links that have no owner, which links_by_owner leaves out. Triggers keep the table, whichever program writes
-- the links. It may have a row too many, so a query also checks the link.
CREATE TABLE ownerless_links (
    created_at INTEGER NOT NULL,
    link_id    INTEGER NOT NULL,
    PRIMARY KEY (created_at, link_id)
) STRICT, WITHOUT ROWID;

-- At most one row. Links with a lower position are older than the triggers, and may be missing from ownerless_links.
CREATE TABLE ownerless_backfill (
    created_at INTEGER NOT NULL,
    link_id    INTEGER NOT NULL
) STRICT;
INSERT INTO ownerless_backfill SELECT created_at + 1, 0 FROM links WHERE NOT deleted ORDER BY created_at DESC LIMIT 1;

-- The keyed hash of the address from which an anonymous link was made. created_at is that of the link.
CREATE TABLE link_makers (
    link_id    INTEGER PRIMARY KEY,
    created_at INTEGER NOT NULL,
    maker      TEXT NOT NULL
) STRICT;
CREATE INDEX link_makers_by_maker ON link_makers (maker, created_at);
CREATE INDEX link_makers_by_age ON link_makers (created_at);

-- One row for each maker who has rows in link_makers, or is refused.
CREATE TABLE makers (
    maker         TEXT PRIMARY KEY,
    links         INTEGER NOT NULL, -- the number of those rows
    last_link_at  INTEGER NOT NULL, -- their highest created_at, or 0
    refused_until INTEGER
) STRICT, WITHOUT ROWID;
CREATE INDEX makers_by_links ON makers (links, last_link_at, maker);
CREATE INDEX makers_by_last_link ON makers (last_link_at, maker);
CREATE INDEX makers_by_refusal ON makers (refused_until) WHERE refused_until IS NOT NULL;

-- +goose StatementBegin
CREATE TRIGGER add_ownerless_link AFTER INSERT ON links WHEN NEW.owner_id IS NULL AND NOT NEW.deleted
BEGIN
    INSERT OR IGNORE INTO ownerless_links VALUES (NEW.created_at, NEW.id);
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER remove_ownerless_link AFTER UPDATE OF owner_id, deleted ON links
WHEN OLD.owner_id IS NULL AND (NEW.owner_id IS NOT NULL OR NEW.deleted)
BEGIN
    DELETE FROM ownerless_links WHERE created_at = OLD.created_at AND link_id = OLD.id;
    DELETE FROM link_makers WHERE link_id = OLD.id;
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER uncount_makers_link AFTER DELETE ON link_makers
BEGIN
    UPDATE makers SET links = links - 1,
        last_link_at = COALESCE((SELECT MAX(created_at) FROM link_makers WHERE maker = OLD.maker), 0)
    WHERE maker = OLD.maker;
    DELETE FROM makers WHERE maker = OLD.maker AND links = 0 AND refused_until IS NULL;
END;
-- +goose StatementEnd
