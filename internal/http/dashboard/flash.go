package dashboard

import "time"

// A flash message tells the user what a POST did. A cookie carries it across the redirect, and the next page shows it
// once.
const (
	flashCookie    = "atajo_notice"
	flashLifetime  = time.Minute
	maxFlashLength = 200 // In characters. Browsers drop a cookie that is too large.
)

// refreshHeader marks the requests with which script.js updates the counts on an open page.
const refreshHeader = "X-Refresh"

func (r *request) setFlash(message string) {
	r.setCookie(flashCookie, truncate(maxFlashLength, message), flashLifetime)
}

// takeFlash returns the pending flash message, if any, and deletes its cookie. A background refresh leaves the
// message pending, because the script would not show it.
func (r *request) takeFlash() string {
	message := readCookie(r.http, flashCookie)
	if message == "" || r.http.Header.Get(refreshHeader) != "" {
		return ""
	}
	r.deleteCookie(flashCookie)
	return message
}
