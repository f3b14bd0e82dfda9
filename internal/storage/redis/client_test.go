package redis

import (
	"crypto/rand"
	"crypto/x509"
	"log/slog"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/core/link"
	"atajo/internal/testutil/servers"
)

const testEpoch = "epoch"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits until condition returns true.
func eventually(t *testing.T, description string, condition func() bool) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for !condition() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", description)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// startClient returns a Client that runs until the test ends. By default it uses
// the shared test server, with an instance of its own.
func startClient(t *testing.T, config Config) *Client {
	t.Helper()
	if config.URL == "" {
		config.URL = servers.Redis(t)
	}
	if config.Instance == "" {
		config.Instance = rand.Text()
	}
	if config.Log == nil {
		config.Log = slog.New(slog.DiscardHandler)
	}
	config.Timeout = 30 * time.Second
	config.Metrics = prometheus.NewRegistry()
	c, err := Open(t.Context(), config)
	must(t, err)
	var running sync.WaitGroup
	running.Go(func() {
		if err := c.Run(t.Context()); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(running.Wait)
	return c
}

// newValue returns a plain link with a version in testEpoch.
func newValue(code string) link.VersionedRoute {
	return link.VersionedRoute{
		Route:   &link.Route{ID: 1, Kind: link.Generated, Code: code, URL: "https://example.com/"},
		Version: link.Version{Epoch: testEpoch, Seq: 1},
	}
}

// putAndWait stores a value, and waits until Get returns it unchanged.
func putAndWait(t *testing.T, c *Client, value link.VersionedRoute) {
	t.Helper()
	eventually(t, "Redis has "+value.Route.Code, func() bool {
		c.Put(value)
		return reflect.DeepEqual(c.Get(value.Epoch, value.Route.Key())[0], value)
	})
}

// logBuffer collects a log, and can be read while the log is being written.
type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) contains(part string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Contains(l.text.String(), part)
}

func TestClientNeedsTheRightPasswordAndCertificate(t *testing.T) {
	t.Parallel()
	const password = "open-sesame"
	server := servers.OwnRedis(t, servers.RedisOptions{Password: password, TLS: true})
	pem, err := os.ReadFile(server.CAFile)
	must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(pem)
	putAndWait(t, startClient(t, Config{URL: server.URL, RootCAs: roots}), newValue("abcdefg"))

	for name, config := range map[string]Config{
		"a wrong password":      {URL: strings.Replace(server.URL, password, password+"-not", 1), RootCAs: roots},
		"no password":           {URL: strings.Replace(server.URL, password, "", 1), RootCAs: roots},
		"an untrusted server":   {URL: server.URL, RootCAs: x509.NewCertPool()},
		"plain text to its TLS": {URL: strings.Replace(server.URL, "rediss:", "redis:", 1)},
	} {
		var log logBuffer
		config.Log = slog.New(slog.NewTextHandler(&log, nil))
		c := startClient(t, config)
		if !c.down.Load() || !log.contains("Redis is out of reach") {
			t.Errorf("with %s, the node does not say that it goes on without Redis", name)
		}
		if log.contains(password) {
			t.Errorf("with %s, the log has the password", name)
		}
	}
}

func TestInvalidURLIsRejectedWithoutRevealingItsPassword(t *testing.T) {
	for _, url := range []string{
		":sesame@redis.invalid:6379",
		"http://:sesame@redis.invalid",
		"redis://:sesame@redis.invalid:port",
		"redis://:sesame%@redis.invalid",
		"redis://:sesame@redis.invalid/first",
		"redis://:sesame@redis.invalid?colour=red",
		"redis://:sesame@redis.invalid?cluster=true&colour=red",
		"redis://:sesame@redis.invalid?master_name=m&password=sesame&colour=red",
		// Unless it is escaped, each of / ? # ends the host within the password.
		"redis://:open/sesame@redis.invalid",
		"redis://:/sesame@redis.invalid",
		"redis://user:12/open/sesame@redis.invalid",
		"redis://:?sesame@redis.invalid",
		"redis://:?sesame=1@redis.invalid",
		"redis://:#sesame@redis.invalid",
	} {
		client, err := newRedisClient(Config{URL: url})
		if err == nil {
			_ = client.Close()
			t.Errorf("%s is accepted", url)
		} else if strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s: the error has the password: %v", url, err)
		}
	}
}

func TestSentinelURLTakesAPasswordWithAnAtSign(t *testing.T) {
	client, err := newRedisClient(Config{URL: "redis://redis.invalid?master_name=m&password=open@sesame"})
	must(t, err)
	_ = client.Close()
}

func TestClientSurvivesAnOutageAndReconnects(t *testing.T) {
	t.Parallel()
	server := servers.OwnRedis(t, servers.RedisOptions{})
	must(t, server.Kill())
	c := startClient(t, Config{URL: server.URL})
	listener := startClient(t, Config{URL: server.URL, Instance: c.config.Instance})
	value := newValue("abcdefg")

	for range 2 {
		eventually(t, "the breaker is open", c.down.Load)
		c.Put(value)
		if got := c.Get(testEpoch, value.Route.Key()); len(got) != 1 || got[0].Route != nil {
			t.Errorf("Get = %+v; want a miss", got)
		}
		if _, err := c.Take(t.Context(), "ana", tenADay, 1); err == nil {
			t.Error("Take gives no error, so the node's own limit would not apply")
		}
		takeAnnouncement(listener) // discards any that is left from the previous round

		must(t, server.Start(t.Context()))
		putAndWait(t, c, value)
		awaitAnnouncement(t, c, listener)
		must(t, server.Kill())
	}
}

// takeAnnouncement consumes a pending announcement, and reports whether there was one.
func takeAnnouncement(c *Client) bool {
	select {
	case <-c.Announcements():
		return true
	default:
		return false
	}
}

// awaitAnnouncement announces on from until to receives it. It has to repeat the
// announcement, because one that is sent before to has subscribed is lost.
func awaitAnnouncement(t *testing.T, from, to *Client) {
	t.Helper()
	eventually(t, "an announcement arrives", func() bool {
		from.Announce()
		return takeAnnouncement(to)
	})
}

func TestAnnouncementReachesOnlyItsOwnInstance(t *testing.T) {
	first := startClient(t, Config{})
	otherInstance := startClient(t, Config{})
	second := startClient(t, Config{Instance: first.config.Instance})
	eventually(t, "the other instance has subscribed", func() bool {
		channel := otherInstance.pubSubChannel()
		return otherInstance.redis.PubSubNumSub(t.Context(), channel).Val()[channel] > 0
	})
	awaitAnnouncement(t, first, second)
	awaitAnnouncement(t, first, first)
	if takeAnnouncement(otherInstance) {
		t.Error("another instance received the announcement")
	}
}
