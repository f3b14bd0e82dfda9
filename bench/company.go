//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os/exec"
	"strings"
	"time"
)

// pagePause is the time from one dashboard page to the next.
const pagePause = time.Second

// A company is the other work of a busy hour: the peak of creates, and an admin
// who goes through the dashboard.
type company struct {
	atajo   *atajo
	creates stream
	browser *http.Client
	pages   []string

	created   series
	pageWaits delays
}

// newCompany signs in to a running Atajo. The admin looks at the statistics of watched.
func (l *lab) newCompany(ctx context.Context, a *atajo, watched link) (*company, error) {
	posts, err := l.posts(a, drafts(l.random(), 10_000))
	if err != nil {
		return nil, err
	}
	setPassword := exec.CommandContext(ctx, l.binary, "users", "reset-password", "--stdin", "--data", a.data)
	setPassword.Stdin, setPassword.Env = strings.NewReader(a.key), withoutSettings()
	if output, err := setPassword.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("set the admin's password: %w\n%s", err, output)
	}
	browser := *a.client
	if browser.Jar, err = cookiejar.New(nil); err != nil {
		return nil, err
	}
	c := &company{
		atajo: a, browser: &browser,
		creates: stream{requests: []column{posts}, rate: minCreateRate, connections: 16, status: http.StatusCreated},
		pages:   []string{"/-/", "/-/links/" + watched.Code, "/-/?q=" + absentText, "/-/overview", "/-/?sort=clicks"},
	}
	resp, err := browser.PostForm("http://"+a.host+"/-/sign-in", url.Values{"name": {"admin"}, "password": {a.key}})
	if err != nil {
		return nil, err
	}
	resp.Body.Close()
	return c, c.open(ctx, c.pages[0])
}

func (c *company) create(ctx context.Context, t turn) error {
	s, err := c.creates.play(ctx, c.atajo.addr, t)
	if t.warmUp {
		c.created.warmUp = s
	} else {
		c.created.rounds = append(c.created.rounds, s)
	}
	return err
}

// browse opens the pages in turn, and abandons none.
func (c *company) browse(ctx context.Context, t turn) error {
	defer c.browser.CloseIdleConnections()
	for end := time.Now().Add(t.length); time.Now().Before(end); {
		began := time.Now()
		if err := c.open(ctx, c.pages[len(c.pageWaits)%len(c.pages)]); err != nil {
			return err
		}
		c.pageWaits = append(c.pageWaits, time.Since(began))
		time.Sleep(min(pagePause-time.Since(began), time.Until(end)))
	}
	return nil
}

func (c *company) open(ctx context.Context, page string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+c.atajo.host+page, nil)
	if err != nil {
		return err
	}
	resp, err := c.browser.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK { // a redirect means that nobody is signed in
		return fmt.Errorf("the dashboard's %s answers %s", page, resp.Status)
	}
	_, err = io.Copy(io.Discard, resp.Body)
	return err
}

func (c *company) report(out *report) {
	out.medians("creates a second", "%.0f", sample.rate, c.created)
	out.medians("p99 of a create, ms", "%.1f", sample.p99Millis, c.created)
	out.row("dashboard pages", "%d", len(c.pageWaits))
	out.row("median page, ms", "%.1f", c.pageWaits.millis(50))
	out.row("slowest page, ms", "%.1f", c.pageWaits.millis(100))
	out.faultless("the creates'", c.created)
}
