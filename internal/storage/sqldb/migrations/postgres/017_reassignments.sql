-- The twin of the SQLite migration, which explains the tables.

-- +goose Up
CREATE TABLE reassignments (
    from_id          bigint PRIMARY KEY REFERENCES users,
    to_id            bigint NOT NULL REFERENCES users,
    started_at       bigint NOT NULL,
    created_until    bigint NOT NULL,
    after_created_at bigint NOT NULL,
    after_id         bigint NOT NULL,
    moved            bigint NOT NULL,
    key_id           bigint,
    deletes_user     boolean NOT NULL,
    includes_locked  boolean NOT NULL,
    actor            text NOT NULL,
    front_end        text NOT NULL
);

CREATE TABLE code_successors (
    former_owner_id bigint PRIMARY KEY,
    account_id      bigint NOT NULL
);
CREATE INDEX code_successors_by_account ON code_successors (account_id, former_owner_id);
