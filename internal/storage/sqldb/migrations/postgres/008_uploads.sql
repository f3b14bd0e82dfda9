-- +goose Up
CREATE TABLE upload_chunks (
    user_id     bigint NOT NULL,
    upload_id   text NOT NULL,
    position    bigint NOT NULL,
    file_number bigint NOT NULL,
    file_name   text NOT NULL,
    uploaded_at bigint NOT NULL,
    content     bytea NOT NULL,
    PRIMARY KEY (user_id, upload_id, position)
);
