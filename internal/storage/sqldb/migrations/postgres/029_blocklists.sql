-- +goose Up

-- What each of the latest versions of the policy has changed, so that a node need not read all of it again.
CREATE TABLE policy_changes (
    version  bigint PRIMARY KEY,
    nonce    bigint NOT NULL,
    subjects text NOT NULL -- JSON
);

CREATE TABLE blocked_urls (
    id         bigint PRIMARY KEY,
    created_at bigint NOT NULL,
    block_hash text COLLATE "C" NOT NULL UNIQUE, -- A block may be too long for an index.
    block      text NOT NULL,
    url        text NOT NULL -- as it was given
);

CREATE TABLE blocklists (
    id              bigint PRIMARY KEY,
    name            text COLLATE "C" NOT NULL UNIQUE,
    entries         bigint NOT NULL,
    ends_in_newline boolean NOT NULL,
    error_count     bigint NOT NULL,
    errors          text NOT NULL, -- JSON
    created_at      bigint NOT NULL,
    loaded_at       bigint NOT NULL,
    changed_at      bigint NOT NULL
);

-- A shard that has lost all of its blocks keeps its row, so that nodes see the change.
CREATE TABLE blocklist_shards (
    list_id bigint NOT NULL REFERENCES blocklists,
    shard   bigint NOT NULL,
    version bigint NOT NULL, -- of the policy, when the shard last changed
    digest  bigint NOT NULL,
    blocks  text NOT NULL, -- sorted, one to a line
    PRIMARY KEY (list_id, shard)
);
CREATE INDEX blocklist_shards_by_version ON blocklist_shards (version);
