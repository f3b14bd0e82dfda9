-- +goose Up

ALTER TABLE domains ADD COLUMN unknown_path_url TEXT NOT NULL DEFAULT '';
ALTER TABLE domains ADD COLUMN suggest INTEGER NOT NULL DEFAULT FALSE;
ALTER TABLE domains ADD COLUMN apple_app_site_association TEXT NOT NULL DEFAULT '';
ALTER TABLE domains ADD COLUMN asset_links TEXT NOT NULL DEFAULT '';

-- The unknown codes that were asked for most. The table is small, and is sorted without an index.
CREATE TABLE misses (
    domain_id INTEGER NOT NULL,
    key       TEXT NOT NULL, -- the case-folded code
    code      TEXT NOT NULL, -- as it was first asked for
    visits    INTEGER NOT NULL,
    last_at   INTEGER NOT NULL,
    PRIMARY KEY (domain_id, key)
) STRICT, WITHOUT ROWID;
