package accounts

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"

	"atajo/internal/core/auth"
)

// A ticket shows that a browser has a session, to the one page outside the dashboard that needs to know: the
// suggestions for an unknown name. A browser sends it with every short link, so it must not be the session's token, and
// the dashboard does not accept it. It is the token's hash with a signature, so a forged one costs no query.

// Ticket returns the ticket of a session.
func (s *Sessions) Ticket(token string) string {
	hash := auth.HashSecret(token)
	return base64.RawURLEncoding.EncodeToString(append(s.signTicket(hash), hash...))
}

// AuthenticateTicket is Authenticate for a ticket, in a request that no proxy has authenticated.
func (s *Sessions) AuthenticateTicket(ctx context.Context, ticket string) (auth.Principal, error) {
	decoded, _ := base64.RawURLEncoding.DecodeString(ticket) // What is malformed has no valid signature.
	if len(decoded) <= sha256.Size {
		return auth.Principal{}, nil
	}
	signature, hash := decoded[:sha256.Size], decoded[sha256.Size:]
	if !hmac.Equal(signature, s.signTicket(hash)) {
		return auth.Principal{}, nil
	}
	return s.authenticateHash(ctx, hash, "")
}

func (s *Sessions) signTicket(hash []byte) []byte {
	mac := hmac.New(sha256.New, s.db.Installation().VisitorKey)
	mac.Write([]byte("session ticket "))
	mac.Write(hash)
	return mac.Sum(nil)
}
