-- +goose Up
CREATE TABLE submitted_forms (
    link_id      bigint NOT NULL,
    form_id      bytea NOT NULL,
    submitted_at bigint NOT NULL,
    PRIMARY KEY (link_id, form_id)
);
