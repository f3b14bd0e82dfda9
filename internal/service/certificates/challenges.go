package certificates

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"strings"
	"sync"
	"time"

	"github.com/mholt/acmez/v3"
	"github.com/mholt/acmez/v3/acme"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

const (
	// challengesFolder is where certmagic stores the open challenges, once for each authority.
	challengesFolder = "challenge_tokens"
	// challengeReadInterval is the least time between two reads of the open challenges by one node.
	challengeReadInterval = 50 * time.Millisecond
	// challengeReadTimeout bounds such a read.
	challengeReadTimeout = 2 * time.Second
)

// AnswerHTTPChallenge returns the body with which to answer a request under /.well-known/acme-challenge/, or "" if no
// node has such a challenge open. host is the request's Host header. It needs no permission.
func (s *Service) AnswerHTTPChallenge(ctx context.Context, host, token string) (string, error) {
	name := strings.ToLower(link.Domain{Name: host}.Host())
	challenge, err := s.findChallenge(ctx, name)
	if challenge.Type != acme.ChallengeTypeHTTP01 || challenge.Token != token {
		return "", err
	}
	return challenge.KeyAuthorization, nil
}

// answerTLSChallenge returns the certificate that answers a name's TLS-ALPN-01 challenge, or nil if none is open.
func (s *Service) answerTLSChallenge(ctx context.Context, name string) (*tls.Certificate, error) {
	challenge, err := s.findChallenge(ctx, name)
	if challenge.Type != acme.ChallengeTypeTLSALPN01 {
		return nil, err
	}
	return acmez.TLSALPN01ChallengeCert(challenge)
}

// findChallenge returns the open challenge of a name, or else the zero value.
func (s *Service) findChallenge(ctx context.Context, name string) (acme.Challenge, error) {
	if !s.isKnown(name) {
		return acme.Challenge{}, nil
	}
	open, err := s.challenges.read(ctx)
	return open[name], err
}

// challenges reads the challenges that any node has open. Anybody can ask for one, and the authority must be answered
// even then. So instead of refusing requests in a flood, it lets all that arrive together share one query.
type challenges struct {
	values *sqldb.ACMEStore

	mu   sync.Mutex
	next *challengeRead // the read that has not begun yet, or nil

	queryMu   sync.Mutex // held by the read whose turn it is
	lastQuery time.Time
}

// challengeRead is one query. Its results are set before done is closed.
type challengeRead struct {
	done   chan struct{}
	byName map[string]acme.Challenge
	err    error
}

// read returns the open challenges by their names, as of a moment after the call. The caller must not change them.
func (c *challenges) read(ctx context.Context) (map[string]acme.Challenge, error) {
	c.mu.Lock()
	isFirst := c.next == nil
	if isFirst {
		c.next = &challengeRead{done: make(chan struct{})}
	}
	read := c.next
	c.mu.Unlock()

	if isFirst {
		// Others wait for this query, so it goes on if its own client leaves.
		c.run(context.WithoutCancel(ctx), read)
	}
	<-read.done
	return read.byName, read.err
}

func (c *challenges) run(ctx context.Context, read *challengeRead) {
	defer close(read.done)
	c.queryMu.Lock()
	defer c.queryMu.Unlock()
	time.Sleep(challengeReadInterval - time.Since(c.lastQuery))
	c.lastQuery = time.Now()

	c.mu.Lock()
	c.next = nil
	c.mu.Unlock()
	read.byName, read.err = c.query(ctx)
}

func (c *challenges) query(ctx context.Context) (map[string]acme.Challenge, error) {
	ctx, cancel := context.WithTimeout(ctx, challengeReadTimeout)
	defer cancel()
	values, err := c.values.ListInFolders(ctx, challengesFolder)
	if err != nil {
		return nil, err
	}
	byName := make(map[string]acme.Challenge, len(values))
	for _, value := range values {
		var challenge acme.Challenge
		if err := json.Unmarshal(value.Value, &challenge); err != nil {
			return nil, err
		}
		// The newest wins over any that a crash has left with another authority.
		byName[challenge.Identifier.Value] = challenge
	}
	return byName, nil
}
