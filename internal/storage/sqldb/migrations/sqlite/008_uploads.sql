-- +goose Up

-- The files of an import that was tried in the dashboard, in chunks, until it is run.
CREATE TABLE upload_chunks (
    user_id     INTEGER NOT NULL,
    upload_id   TEXT NOT NULL,
    position    INTEGER NOT NULL,
    file_number INTEGER NOT NULL,
    file_name   TEXT NOT NULL,
    uploaded_at INTEGER NOT NULL,
    content     BLOB NOT NULL,
    PRIMARY KEY (user_id, upload_id, position)
) STRICT;
