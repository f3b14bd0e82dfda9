-- +goose Up

-- The password forms that have opened a link lately, so that a double-click counts once.
CREATE TABLE submitted_forms (
    link_id      INTEGER NOT NULL,
    form_id      BLOB NOT NULL,
    submitted_at INTEGER NOT NULL,
    PRIMARY KEY (link_id, form_id)
) STRICT, WITHOUT ROWID;
