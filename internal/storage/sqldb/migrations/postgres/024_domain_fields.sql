-- +goose Up
ALTER TABLE domains
    ADD COLUMN unknown_path_url text NOT NULL DEFAULT '',
    ADD COLUMN suggest boolean NOT NULL DEFAULT FALSE,
    ADD COLUMN apple_app_site_association text NOT NULL DEFAULT '',
    ADD COLUMN asset_links text NOT NULL DEFAULT '';

CREATE TABLE misses (
    domain_id bigint NOT NULL,
    key       text COLLATE "C" NOT NULL,
    code      text NOT NULL,
    visits    bigint NOT NULL,
    last_at   bigint NOT NULL,
    PRIMARY KEY (domain_id, key)
) WITH (fillfactor = 70);
