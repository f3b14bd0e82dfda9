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

const epoch = "epoch"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// run returns a running Client. It fills in what config leaves out.
func run(t *testing.T, config Config) *Client {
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
	config.Timeout, config.Metrics = 30*time.Second, prometheus.NewRegistry()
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

func stamped(code string) link.VersionedRoute {
	return link.VersionedRoute{Route: &link.Route{ID: 1, Kind: link.Generated, Code: code, URL: "https://example.com/"}, Version: link.Version{Epoch: epoch, Seq: 1}}
}

// store returns once Get gives the value back, just as it was.
func store(t *testing.T, c *Client, value link.VersionedRoute) {
	t.Helper()
	eventually(t, "Redis has "+value.Route.Code, func() bool {
		c.Put(value)
		return reflect.DeepEqual(c.Get(value.Epoch, value.Route.Key())[0], value)
	})
}

// transcript is a log that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *transcript) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *transcript) has(part string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Contains(l.text.String(), part)
}

func TestPasswordAndTLS(t *testing.T) {
	t.Parallel()
	const password = "open-sesame"
	server := servers.OwnRedis(t, servers.RedisOptions{Password: password, TLS: true})
	pem, err := os.ReadFile(server.CAFile)
	must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(pem)
	store(t, run(t, Config{URL: server.URL, RootCAs: roots}), stamped("abcdefg"))

	for name, config := range map[string]Config{
		"a wrong password":      {URL: strings.Replace(server.URL, password, password+"-not", 1), RootCAs: roots},
		"no password":           {URL: strings.Replace(server.URL, password, "", 1), RootCAs: roots},
		"an untrusted server":   {URL: server.URL, RootCAs: x509.NewCertPool()},
		"plain text to its TLS": {URL: strings.Replace(server.URL, "rediss:", "redis:", 1)},
	} {
		var log transcript
		config.Log = slog.New(slog.NewTextHandler(&log, nil))
		if c := run(t, config); !c.down.Load() || !log.has("Redis is out of reach") {
			t.Errorf("with %s, the node does not say that it goes on without Redis", name)
		}
		if log.has(password) {
			t.Errorf("with %s, the log has the password", name)
		}
	}
}

func TestBadURLIsRefusedWithoutRepeatingItsPassword(t *testing.T) {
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
		client, err := connect(url, nil)
		if err == nil {
			_ = client.Close()
			t.Errorf("%s is accepted", url)
		} else if strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s: the error has the password: %v", url, err)
		}
	}
}

func TestSentinelURLTakesAPasswordWithAnAtSign(t *testing.T) {
	client, err := connect("redis://redis.invalid?master_name=m&password=open@sesame", nil)
	if err != nil {
		t.Fatal(err)
	}
	_ = client.Close()
}

func TestClientDoesWithoutRedisAndComesBack(t *testing.T) {
	t.Parallel()
	server := servers.OwnRedis(t, servers.RedisOptions{})
	must(t, server.Kill())
	c := run(t, Config{URL: server.URL})
	listener := run(t, Config{URL: server.URL, Instance: c.config.Instance})
	value := stamped("abcdefg")

	for range 2 {
		eventually(t, "the breaker is open", c.down.Load)
		c.Put(value)
		if got := c.Get(epoch, value.Route.Key()); len(got) != 1 || got[0].Route != nil {
			t.Errorf("Get = %+v; want a miss", got)
		}
		if _, err := c.Take(t.Context(), "ana", tenADay, 1); err == nil {
			t.Error("Take gives no error, so the node's own limit would not apply")
		}
		heard(listener)

		must(t, server.Start(t.Context()))
		store(t, c, value)
		awaitAnnouncement(t, c, listener)
		must(t, server.Kill())
	}
}

func heard(c *Client) bool {
	select {
	case <-c.Announcements():
		return true
	default:
		return false
	}
}

// awaitAnnouncement repeats it, since one that precedes the subscription is lost.
func awaitAnnouncement(t *testing.T, from, to *Client) {
	t.Helper()
	eventually(t, "an announcement arrives", func() bool {
		from.Announce()
		return heard(to)
	})
}

func TestAnnouncementReachesItsOwnInstallationOnly(t *testing.T) {
	first, stranger := run(t, Config{}), run(t, Config{})
	second := run(t, Config{Instance: first.config.Instance})
	eventually(t, "the stranger listens", func() bool {
		return stranger.redis.PubSubNumSub(t.Context(), stranger.channel()).Val()[stranger.channel()] > 0
	})
	awaitAnnouncement(t, first, second)
	awaitAnnouncement(t, first, first)
	if heard(stranger) {
		t.Error("another installation was woken")
	}
}
