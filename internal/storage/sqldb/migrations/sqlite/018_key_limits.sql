-- +goose Up

-- The user_id of a key may also be that of a team.
ALTER TABLE api_keys ADD COLUMN prefix TEXT NOT NULL DEFAULT '';     -- the start of the secret, if it may be shown
ALTER TABLE api_keys ADD COLUMN created_by TEXT NOT NULL DEFAULT ''; -- the name of an actor, if it is known
ALTER TABLE api_keys ADD COLUMN expires_at INTEGER;
ALTER TABLE api_keys ADD COLUMN last_used_at INTEGER;
ALTER TABLE api_keys ADD COLUMN rate_limit TEXT NOT NULL DEFAULT ''; -- such as '100/m', or 'off'; empty for none
ALTER TABLE api_keys ADD COLUMN replaces_owner_limit INTEGER NOT NULL DEFAULT FALSE;
