-- +goose Up

-- A job that moves all links of one account to another, until it is done.
CREATE TABLE reassignments (
    from_id          INTEGER PRIMARY KEY REFERENCES users,
    to_id            INTEGER NOT NULL REFERENCES users,
    started_at       INTEGER NOT NULL,
    created_until    INTEGER NOT NULL, -- links that were created later stay
    after_created_at INTEGER NOT NULL, -- with after_id, the last link that the current pass has moved
    after_id         INTEGER NOT NULL,
    moved            INTEGER NOT NULL,
    key_id           INTEGER,
    deletes_user     INTEGER NOT NULL,
    includes_locked  INTEGER NOT NULL,
    actor            TEXT NOT NULL,
    front_end        TEXT NOT NULL
) STRICT;

-- The account that a value of links.former_owner_id stands for, if that is not the account with this ID. The account
-- is no foreign key: once it is deleted, its codes are reserved for nobody.
CREATE TABLE code_successors (
    former_owner_id INTEGER PRIMARY KEY,
    account_id      INTEGER NOT NULL
) STRICT;
CREATE INDEX code_successors_by_account ON code_successors (account_id, former_owner_id);
