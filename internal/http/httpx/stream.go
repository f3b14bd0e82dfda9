package httpx

import (
	"log/slog"
	"net/http"
)

// Stream sends a download while write makes it. If write fails, the connection
// is cut, so that the client cannot take what it has for the whole.
func Stream(log *slog.Logger, w http.ResponseWriter, contentType, disposition string, write func() error) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Disposition", disposition)
	w.WriteHeader(http.StatusOK)
	_ = http.NewResponseController(w).Flush() // failing that, the answer is buffered
	if err := write(); err != nil {
		log.Warn("a download was cut short", "error", err)
		panic(http.ErrAbortHandler)
	}
}
