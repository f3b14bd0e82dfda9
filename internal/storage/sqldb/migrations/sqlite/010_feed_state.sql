-- +goose Up

-- One row: the epoch and the policy's version. The newest number is read from the changes table.
ALTER TABLE feed_head RENAME TO feed_state;
ALTER TABLE feed_state DROP COLUMN seq;

-- A server of the previous release that is still running reads and updates feed_head. The trigger does not store seq:
-- that server goes on to insert the changes up to it.
CREATE VIEW feed_head AS
SELECT id, COALESCE((SELECT MAX(seq) FROM changes), 0) AS seq, epoch, epoch_at, policy_version FROM feed_state;

-- +goose StatementBegin
CREATE TRIGGER update_feed_head INSTEAD OF UPDATE ON feed_head
BEGIN
    UPDATE feed_state SET epoch = NEW.epoch, epoch_at = NEW.epoch_at, policy_version = NEW.policy_version;
END;
-- +goose StatementEnd
