//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
)

// pageSize is the most links that the API takes or gives at once.
const pageSize = 1000

// A link holds the fields of the API's link that the benchmark uses.
type link struct {
	Code   string `json:"code,omitempty"`
	URL    string `json:"url"`
	Clicks int64  `json:"clicks,omitempty"`
	Rules  []rule `json:"rules,omitempty"`
}

// createLinks creates every link, and returns them with their codes.
func (a *atajo) createLinks(ctx context.Context, drafts []link) ([]link, error) {
	links := make([]link, 0, len(drafts))
	for batch := range slices.Chunk(drafts, pageSize) {
		var reply struct {
			Results []struct {
				Link  *link
				Error json.RawMessage
			}
		}
		if err := a.callJSON(ctx, http.MethodPost, "/api/links/batch", map[string]any{"links": batch}, &reply); err != nil {
			return nil, err
		}
		if len(reply.Results) != len(batch) {
			return nil, fmt.Errorf("a batch of %d links had %d results", len(batch), len(reply.Results))
		}
		for i, r := range reply.Results {
			if r.Link == nil {
				return nil, fmt.Errorf("create a link to %s: %s", batch[i].URL, r.Error)
			}
			links = append(links, link{Code: r.Link.Code, URL: batch[i].URL})
		}
	}
	return links, nil
}

// stored pages through every link, and counts them and their clicks.
func (a *atajo) stored(ctx context.Context) (links, clicks int64, err error) {
	query := url.Values{"limit": {fmt.Sprint(pageSize)}}
	for {
		var page struct {
			Items      []link
			NextCursor string
		}
		if err := a.callJSON(ctx, http.MethodGet, "/api/links?"+query.Encode(), nil, &page); err != nil {
			return 0, 0, err
		}
		for _, l := range page.Items {
			links++
			clicks += l.Clicks
		}
		switch page.NextCursor {
		case "":
			return links, clicks, nil
		case query.Get("cursor"):
			return 0, 0, fmt.Errorf("paging is stuck at cursor %q", page.NextCursor)
		}
		query.Set("cursor", page.NextCursor)
	}
}

// metrics reads series of /metrics, each named with its labels as printed there.
func (a *atajo) metrics(ctx context.Context, into map[string]*float64) error {
	text, err := a.call(ctx, http.MethodGet, a.opsAddr, "/metrics", nil)
	if err != nil {
		return err
	}
	for series, value := range into {
		if *value, err = numberAfter(string(text), series); err != nil {
			return err
		}
	}
	return nil
}

// callJSON sends request, unless it is nil, and decodes the answer into reply.
func (a *atajo) callJSON(ctx context.Context, method, path string, request, reply any) error {
	var body []byte
	if request != nil {
		var err error
		if body, err = json.Marshal(request); err != nil {
			return err
		}
	}
	answer, err := a.call(ctx, method, a.addr, path, body)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(answer, reply); err != nil {
		return fmt.Errorf("%s %s: %w", method, path, err)
	}
	return nil
}

// call makes a request as the admin, and returns the body of a 2xx answer.
func (a *atajo) call(ctx context.Context, method, addr, path string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, "http://"+addr+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Host = a.host
	req.Header.Set("Authorization", "Bearer "+a.key)
	req.Header.Set("Content-Type", "application/json")

	resp, err := a.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if resp.StatusCode/100 != 2 {
		return nil, fmt.Errorf("%s %s: %s: %.300s", method, path, resp.Status, answer)
	}
	return answer, err
}
