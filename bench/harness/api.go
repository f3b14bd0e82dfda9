//go:build linux

package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"atajo/bench/dataset"
)

// maxLinksPerCall is the most links that the API accepts in one batch or returns in one page.
const maxLinksPerCall = 1000

// uploadTimeout is far above the target for a blocklist, so that a slow load is reported as a miss and not an error.
const uploadTimeout = 5 * time.Minute

// CreateLinks creates the links through the batch API, and returns the code and URL of each, in the same order.
func (a *Atajo) CreateLinks(ctx context.Context, links []dataset.Link) ([]dataset.Link, error) {
	created := make([]dataset.Link, 0, len(links))
	for batch := range slices.Chunk(links, maxLinksPerCall) {
		var response struct {
			Results []struct {
				Link  *dataset.Link
				Error json.RawMessage
			}
		}
		request := map[string]any{"links": batch}
		if err := a.CallJSON(ctx, http.MethodPost, "/api/links/batch", request, &response); err != nil {
			return nil, err
		}
		if len(response.Results) != len(batch) {
			return nil, fmt.Errorf("a batch of %d links had %d results", len(batch), len(response.Results))
		}
		for i, result := range response.Results {
			if result.Link == nil {
				return nil, fmt.Errorf("create a link to %s: %s", batch[i].URL, result.Error)
			}
			created = append(created, dataset.Link{Code: result.Link.Code, URL: batch[i].URL})
		}
	}
	return created, nil
}

// CreateLink creates one link with a call of its own.
func (a *Atajo) CreateLink(ctx context.Context, link dataset.Link) error {
	return a.CallJSON(ctx, http.MethodPost, "/api/links", link, new(dataset.Link))
}

// CountStored pages through all links, and returns their number and the sum of their clicks.
func (a *Atajo) CountStored(ctx context.Context) (links, clicks int64, err error) {
	query := url.Values{"limit": {strconv.Itoa(maxLinksPerCall)}}
	for {
		var page struct {
			Items      []dataset.Link
			NextCursor string
		}
		if err := a.CallJSON(ctx, http.MethodGet, "/api/links?"+query.Encode(), nil, &page); err != nil {
			return 0, 0, err
		}
		for _, link := range page.Items {
			links++
			clicks += link.Clicks
		}
		if page.NextCursor == "" {
			return links, clicks, nil
		}
		if page.NextCursor == query.Get("cursor") {
			return 0, 0, fmt.Errorf("paging is stuck at cursor %q", page.NextCursor)
		}
		query.Set("cursor", page.NextCursor)
	}
}

// CallJSON makes an API call with request as its JSON body, or with no body if request is nil. It decodes the JSON that
// comes back into response.
func (a *Atajo) CallJSON(ctx context.Context, method, path string, request, response any) error {
	var requestBody []byte
	if request != nil {
		encoded, err := json.Marshal(request)
		if err != nil {
			return err
		}
		requestBody = encoded
	}
	responseBody, err := a.Call(ctx, method, a.Addr, path, requestBody)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(responseBody, response); err != nil {
		return fmt.Errorf("%s %s: %w", method, path, err)
	}
	return nil
}

// Call sends a request with the API key to addr, which is Addr or OpsAddr, and returns the body of the response. A
// status outside 2xx is an error, whose text includes the start of the body.
func (a *Atajo) Call(ctx context.Context, method, addr, path string, body []byte) ([]byte, error) {
	return a.call(ctx, a.Client, method, "http://"+addr+path, "application/json", body)
}

// LoadBlocklist uploads the text of a blocklist, and returns the number of entries that the list then has.
func (a *Atajo) LoadBlocklist(ctx context.Context, name string, text []byte) (int, error) {
	client := *a.Client
	client.Timeout = uploadTimeout
	body, err := a.call(ctx, &client, http.MethodPut, "http://"+a.Addr+"/api/blocklists/"+name, "text/plain", text)
	if err != nil {
		return 0, err
	}
	var list struct{ Entries int }
	err = json.Unmarshal(body, &list)
	return list.Entries, err
}

func (a *Atajo) call(
	ctx context.Context, client *http.Client, method, address, contentType string, body []byte,
) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Host = a.Host
	req.Header.Set("Authorization", "Bearer "+a.APIKey)
	req.Header.Set("Content-Type", contentType)

	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	responseBody, err := io.ReadAll(resp.Body)
	if resp.StatusCode/100 != 2 {
		return nil, fmt.Errorf("%s %s: %s: %.300s", method, req.URL.RequestURI(), resp.Status, responseBody)
	}
	return responseBody, err
}
