package httpx

// BodyLimit allows a request a body beyond the server's usual limit. The zero value allows none.
type BodyLimit struct {
	Bytes int
	// AccountID is the user or the team that sends the body. Each may hold only a share of the memory for large bodies.
	AccountID int64
}
