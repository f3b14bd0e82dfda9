-- +goose Up

-- Without --base-url, a server saved localhost and its own port.
INSERT INTO settings (name, value)
SELECT 'base_url_given', 'true' FROM settings
WHERE name = 'base_url' AND value NOT LIKE 'http://localhost:%' AND value <> 'http://localhost';

INSERT INTO settings (name, value)
SELECT 'admin_key_hash', encode(hash, 'hex') FROM api_keys WHERE configured LIMIT 1;
