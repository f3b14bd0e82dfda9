-- +goose Up

-- An upper bound of the click totals in each zone of 64 consecutive link IDs; see click_zones.go. Triggers keep it, so
-- it also follows what servers of earlier releases write.
CREATE TABLE click_zones (
    zone_id INTEGER PRIMARY KEY,
    bound   INTEGER NOT NULL
) STRICT;
CREATE INDEX click_zones_by_bound ON click_zones (bound);

-- +goose StatementBegin
CREATE TRIGGER bound_new_total AFTER INSERT ON link_totals
WHEN NEW.clicks > COALESCE((SELECT bound FROM click_zones WHERE zone_id = NEW.link_id / 64), 0)
BEGIN
    INSERT INTO click_zones (zone_id, bound) VALUES (NEW.link_id / 64, NEW.clicks)
    ON CONFLICT (zone_id) DO UPDATE SET bound = excluded.bound;
END;
-- +goose StatementEnd

-- A total that grows gets some slack, so that most of its increments write nothing here.
-- +goose StatementBegin
CREATE TRIGGER bound_changed_total AFTER UPDATE OF clicks ON link_totals
WHEN NEW.clicks > COALESCE((SELECT bound FROM click_zones WHERE zone_id = NEW.link_id / 64), 0)
BEGIN
    INSERT INTO click_zones (zone_id, bound)
    VALUES (NEW.link_id / 64, NEW.clicks + max(NEW.clicks - NEW.imported, 0) / 16)
    ON CONFLICT (zone_id) DO UPDATE SET bound = excluded.bound;
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER lower_click_bounds AFTER DELETE ON link_totals
BEGIN
    DELETE FROM click_zones WHERE zone_id = OLD.link_id / 64;
    INSERT INTO click_zones (zone_id, bound)
    SELECT link_id / 64, clicks FROM link_totals
    WHERE link_id BETWEEN OLD.link_id / 64 * 64 AND OLD.link_id / 64 * 64 + 63 AND clicks > 0
    ORDER BY clicks DESC LIMIT 1;
END;
-- +goose StatementEnd

-- A background job adds the bounds of the totals that exist already.
INSERT INTO settings (name, value) SELECT 'click_zones_after', '0' WHERE EXISTS (SELECT 1 FROM link_totals);
