package ingest

import "log/slog"

// trouble logs when a repeated task begins to fail and when it recovers,
// instead of at every try.
type trouble struct {
	log     *slog.Logger
	task    string
	failing bool
}

func (t *trouble) note(err error) {
	if err != nil && !t.failing {
		t.log.Warn(t.task+" fails; retrying", "error", err)
	} else if err == nil && t.failing {
		t.log.Info(t.task + " works again")
	}
	t.failing = err != nil
}
