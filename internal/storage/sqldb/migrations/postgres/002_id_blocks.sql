-- +goose Up

-- Each row reserves 1,000 link IDs. The IDs that the sequence link_ids gave out
-- are reserved as well.
CREATE TABLE id_blocks (
    first_id bigint PRIMARY KEY
);
