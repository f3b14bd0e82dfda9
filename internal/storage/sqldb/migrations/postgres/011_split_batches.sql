-- +goose Up
-- A batch that is split counts through its parts, which have entries of their own.
ALTER TABLE click_batches ADD COLUMN is_split boolean NOT NULL DEFAULT FALSE;
