package shlink

import (
	"encoding/json"
	"io"
	"net/http"
)

// object is a JSON object. It is for the envelopes around Shlink's responses, which need no struct of their own.
type object map[string]any

// customResponse is a JSON body that chooses its status and media type.
type customResponse interface {
	statusAndMediaType() (int, string)
}

// largeResponse is a JSON body that encodes itself piece by piece, and so is never in memory as a whole.
type largeResponse interface {
	encode(w io.Writer) error
}

// writeResponse sends the body that a handler returned. A nil body gives 204, a string is sent as plain text, and
// anything else as JSON.
func writeResponse(w http.ResponseWriter, body any) {
	status := http.StatusOK
	mediaType := "application/json"
	switch body := body.(type) {
	case nil:
		w.WriteHeader(http.StatusNoContent)
		return
	case string:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = w.Write([]byte(body))
		return
	case largeResponse:
		w.Header().Set("Content-Type", mediaType)
		_ = body.encode(w) // It fails only if the client has gone.
		return
	case customResponse:
		status, mediaType = body.statusAndMediaType()
	}
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
