-- The index for searches. All of it is derived from the links. A link's position
-- is its time of creation and its ID.

-- +goose Up

-- Links whose text is not indexed yet. The random nonce tells two changes of a
-- link apart, so that the indexer removes only the rows that it has read.
CREATE TABLE search_queue (
    created_at INTEGER NOT NULL,
    link_id    INTEGER NOT NULL,
    nonce      INTEGER NOT NULL,
    is_edit    INTEGER NOT NULL,
    PRIMARY KEY (created_at, link_id, nonce)
) STRICT, WITHOUT ROWID;

-- +goose StatementBegin
CREATE TRIGGER search_new_link AFTER INSERT ON links
BEGIN
    INSERT INTO search_queue VALUES (NEW.created_at, NEW.id, random(), FALSE);
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER search_edited_link AFTER UPDATE OF url, options, title, tags ON links
WHEN (NEW.url, NEW.options, NEW.title, NEW.tags) <> (OLD.url, OLD.options, OLD.title, OLD.tags)
BEGIN
    INSERT INTO search_queue VALUES (NEW.created_at, NEW.id, random(), TRUE);
END;
-- +goose StatementEnd

-- At most one row. Links with a lower position are older than the queue, and
-- are not indexed yet.
CREATE TABLE search_backfill (
    created_at INTEGER NOT NULL,
    link_id    INTEGER NOT NULL
) STRICT;
INSERT INTO search_backfill SELECT created_at + 1, 0 FROM links WHERE NOT deleted ORDER BY created_at DESC LIMIT 1;

CREATE TABLE search_segments (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    state        TEXT NOT NULL,    -- writing, live or retired
    links        INTEGER NOT NULL,
    size         INTEGER NOT NULL, -- about the bytes of text that it covers
    term_pages   INTEGER NOT NULL,
    filter_pages INTEGER NOT NULL,
    newest_at    INTEGER NOT NULL, -- the times of creation of its first and last link
    oldest_at    INTEGER NOT NULL,
    stale_since  INTEGER           -- when one of its links was edited or deleted
) STRICT;

-- The ID is that of the segment times 2^20, plus the number of the page. A
-- segment's pages from package trigram come first, and then its links' positions.
CREATE TABLE search_pages (
    id   INTEGER PRIMARY KEY,
    data BLOB NOT NULL
) STRICT;
