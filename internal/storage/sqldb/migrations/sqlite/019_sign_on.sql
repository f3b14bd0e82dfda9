-- +goose Up

-- Who the user is at an OpenID provider or a proxy. Both are empty for a user who has no such identity.
ALTER TABLE users ADD COLUMN issuer TEXT NOT NULL DEFAULT '';
ALTER TABLE users ADD COLUMN subject TEXT NOT NULL DEFAULT '';
CREATE UNIQUE INDEX users_by_identity ON users (issuer, subject) WHERE issuer <> '';

-- How a session began. It ends when the server no longer offers that way to sign in.
ALTER TABLE passes ADD COLUMN method TEXT NOT NULL DEFAULT 'password';
