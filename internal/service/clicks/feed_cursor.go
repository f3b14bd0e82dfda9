package clicks

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/storage/sqldb"
)

// feedCursorPrefix names the format, and keeps a cursor from looking like a flag on a command line.
const feedCursorPrefix = "f1_"

func encodeFeedCursor(position sqldb.FeedPosition) string {
	data, _ := binary.Append(nil, binary.BigEndian, position) // This fails only for a type without a fixed size.
	return feedCursorPrefix + base64.RawURLEncoding.EncodeToString(data)
}

// decodeFeedCursor returns nil for the empty cursor.
func decodeFeedCursor(cursor string) (position *sqldb.FeedPosition, err error) {
	if cursor == "" {
		return position, nil
	}
	position = new(sqldb.FeedPosition)
	text, hasPrefix := strings.CutPrefix(cursor, feedCursorPrefix)
	data, err := base64.RawURLEncoding.DecodeString(text)
	if !hasPrefix || err != nil || len(data) != binary.Size(position) {
		return nil, errs.WithCode(errs.CodeCursorInvalid,
			errs.Invalid("cursor", "is not from the feed; pass on nextCursor, or an event's id, unchanged"))
	}
	_, err = binary.Decode(data, binary.BigEndian, position)
	return position, err
}

// explainFeedError turns the errors about a position into ErrCursorExpired, with a message that a user may see.
func explainFeedError(err error) error {
	const advice = "leave it out to start at the oldest click that the feed has"
	switch {
	case errors.Is(err, sqldb.ErrPositionTrimmed):
		return fmt.Errorf("%w, because clicks that follow it have left the feed; %s", ErrCursorExpired, advice)
	case errors.Is(err, sqldb.ErrPositionUnknown):
		return fmt.Errorf("%w, because it is from another database, or from before a restore; %s",
			ErrCursorExpired, advice)
	default:
		return err
	}
}
