-- +goose Up
CREATE TABLE instances (
    id text PRIMARY KEY
);

CREATE TABLE consumer_groups (
    name     text PRIMARY KEY,
    instance text NOT NULL
);
