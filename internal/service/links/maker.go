package links

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/lib/ratelimit"
)

// makerKeyLabel sets the key for makers apart from the installation's key for visitors, from which it is derived.
// Changing it would lift every refusal.
const makerKeyLabel = "atajo: makers of anonymous links"

func hmacOf(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// makerOf returns the keyed hash of an anonymous principal's address, and "" for any other principal. Addresses that
// share their narrowest rate limit, such as those of one IPv6 /64, have the same hash.
func (s *Service) makerOf(p auth.Principal) string {
	client := p.ClientAddress.Client
	if !p.Anonymous() || !client.IsValid() {
		return ""
	}
	key := hmacOf(s.config.DB.Installation().VisitorKey, makerKeyLabel)
	network := ratelimit.AddressKeys(client)[0]
	return hex.EncodeToString(hmacOf(key, network))[:link.MakerLength]
}

// rejectRefusedMaker returns link.MakerRefused for an anonymous principal whom an admin has stopped.
func (s *Service) rejectRefusedMaker(ctx context.Context, p auth.Principal) error {
	maker := s.makerOf(p)
	if maker == "" {
		return nil
	}
	return s.config.DB.Makers.CheckRefusal(ctx, maker)
}
