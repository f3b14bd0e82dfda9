package shlink

import (
	"bytes"
	"encoding/json"
	"net/http"
)

// visitsChunkBytes is how much of a list of visits is encoded at once. It has room for the 5,000 that Shlink's web
// client asks for.
const visitsChunkBytes = 4 << 20

// object is a JSON object. It is for the envelopes around Shlink's responses, which need no struct of their own.
type object map[string]any

// customResponse is a JSON body that chooses its status and media type.
type customResponse interface {
	statusAndMediaType() (int, string)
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
	case page[visit]:
		w.Header().Set("Content-Type", mediaType)
		_ = writeVisits(w, body) // It fails only if the client has gone.
		return
	case customResponse:
		status, mediaType = body.statusAndMediaType()
	}
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// writeVisits sends a list of visits. That can take many times more memory as JSON, so a long one is streamed.
func writeVisits(w http.ResponseWriter, visits page[visit]) error {
	chunk := bytes.NewBufferString(`{"visits":{"data":[`)
	encoder := json.NewEncoder(chunk)
	for i := range visits.Data {
		if i > 0 {
			chunk.WriteByte(',')
		}
		if err := encoder.Encode(&visits.Data[i]); err != nil {
			return err
		}
		if chunk.Len() < visitsChunkBytes {
			continue
		}
		// Flushing starts the stream. If w cannot flush, the response is buffered instead, and is still correct.
		_ = http.NewResponseController(w).Flush()
		if _, err := chunk.WriteTo(w); err != nil {
			return err
		}
	}
	chunk.WriteString(`],"pagination":`)
	if err := encoder.Encode(visits.Pagination); err != nil {
		return err
	}
	chunk.WriteString("}}\n")
	_, err := chunk.WriteTo(w)
	return err
}
