package redirect

import (
	"crypto/rand"
	"net/http"
	"testing"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
)

func TestFloodOfFormsToAnOpenLinkIsRedirectedWithBoundedWrites(t *testing.T) {
	db := dbtest.Open(t)
	l := dbtest.NewLink(link.Alias, "open")
	h := newTestHandler(t, db, l)

	now := time.Now() // All requests have the same time, so the limit does not refill.
	var formID string
	for range maxOpenFormsPerMinute + 1 {
		formID = rand.Text()
		request := Request{
			Method:      http.MethodPost,
			URI:         "/open",
			Host:        testHost,
			Time:        now,
			Body:        []byte("password=a&form=" + formID),
			contentType: "application/x-www-form-urlencoded",
		}
		var response Response
		h.Serve(&request, &response)
		if response.Status != http.StatusSeeOther || response.location != l.URL {
			t.Fatalf("got %d to %q; want 303 to %q", response.Status, response.location, l.URL)
		}
	}
	recorded, err := db.ClickLimits.WasSubmitted(t.Context(), &l.Route, formID)
	must(t, err)
	if recorded {
		t.Error("a form beyond the limit was written to the database")
	}
}
