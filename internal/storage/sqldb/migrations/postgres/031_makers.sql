-- The twin of the SQLite migration, which explains the tables.

-- +goose Up
CREATE TABLE ownerless_links (
    created_at bigint NOT NULL,
    link_id    bigint NOT NULL,
    PRIMARY KEY (created_at, link_id)
);

CREATE TABLE link_makers (
    link_id    bigint PRIMARY KEY,
    created_at bigint NOT NULL,
    maker      text COLLATE "C" NOT NULL
);
CREATE INDEX link_makers_by_maker ON link_makers (maker, created_at, link_id);
CREATE INDEX link_makers_by_age ON link_makers (created_at);

CREATE TABLE makers (
    maker         text COLLATE "C" PRIMARY KEY,
    links         bigint NOT NULL,
    last_link_at  bigint NOT NULL,
    refused_until bigint
);
CREATE INDEX makers_by_links ON makers (links, last_link_at, maker);
CREATE INDEX makers_by_last_link ON makers (last_link_at, maker);
CREATE INDEX makers_by_refusal ON makers (refused_until) WHERE refused_until IS NOT NULL;

-- +goose StatementBegin
CREATE FUNCTION add_ownerless_link() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO ownerless_links VALUES (NEW.created_at, NEW.id) ON CONFLICT DO NOTHING;
    RETURN NULL;
END
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION remove_ownerless_link() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM ownerless_links WHERE created_at = OLD.created_at AND link_id = OLD.id;
    DELETE FROM link_makers WHERE link_id = OLD.id;
    RETURN NULL;
END
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION uncount_makers_link() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE makers SET links = links - 1,
        last_link_at = COALESCE((SELECT MAX(created_at) FROM link_makers WHERE maker = OLD.maker), 0)
    WHERE maker = OLD.maker;
    DELETE FROM makers WHERE maker = OLD.maker AND links = 0 AND refused_until IS NULL;
    RETURN NULL;
END
$$;
-- +goose StatementEnd

CREATE TRIGGER add_ownerless_link AFTER INSERT ON links FOR EACH ROW
WHEN (NEW.owner_id IS NULL AND NOT NEW.deleted)
EXECUTE FUNCTION add_ownerless_link();

CREATE TRIGGER remove_ownerless_link AFTER UPDATE OF owner_id, deleted ON links FOR EACH ROW
WHEN (OLD.owner_id IS NULL AND (NEW.owner_id IS NOT NULL OR NEW.deleted))
EXECUTE FUNCTION remove_ownerless_link();

CREATE TRIGGER uncount_makers_link AFTER DELETE ON link_makers FOR EACH ROW EXECUTE FUNCTION uncount_makers_link();

-- Bulk loaders turn ordinary triggers off.
ALTER TABLE links ENABLE ALWAYS TRIGGER add_ownerless_link, ENABLE ALWAYS TRIGGER remove_ownerless_link;

-- This follows the triggers, whose lock has waited for the creates that were under way.
CREATE TABLE ownerless_backfill (
    created_at bigint NOT NULL,
    link_id    bigint NOT NULL
);
INSERT INTO ownerless_backfill SELECT created_at + 1, 0 FROM links WHERE NOT deleted ORDER BY created_at DESC LIMIT 1;
