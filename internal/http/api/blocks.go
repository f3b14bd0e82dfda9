package api

import (
	"context"
	"net/http"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

func (a *API) registerBlockRoutes() {
	register(a, route{
		id:      "blockHost",
		pattern: "POST /api/blocked-hosts",
		summary: "Block a host and its subdomains",
		needs:   authz.ManageBlocks,
		status:  http.StatusCreated,
	}, a.blockHost)
	register(a, route{
		id:      "listBlockedHosts",
		pattern: "GET /api/blocked-hosts",
		summary: "List the blocked hosts, or search all blocks",
		needs:   authz.ManageBlocks,
	}, a.listBlockedHosts)
	register(a, route{
		id:      "unblockHost",
		pattern: "DELETE /api/blocked-hosts/{host}",
		summary: "Lift a block",
		needs:   authz.ManageBlocks,
		status:  http.StatusNoContent,
	}, a.unblockHost)
	register(a, route{
		id:      "blockUrl",
		pattern: "POST /api/blocked-urls",
		summary: "Block a URL and what lies under its path",
		needs:   authz.ManageBlocks,
		status:  http.StatusCreated,
	}, a.blockURL)
	register(a, route{
		id:      "listBlockedUrls",
		pattern: "GET /api/blocked-urls",
		summary: "List the blocked URLs",
		needs:   authz.ManageBlocks,
	}, a.listBlockedURLs)
	register(a, route{
		id:      "unblockUrl",
		pattern: "DELETE /api/blocked-urls/{id}",
		summary: "Lift the block of a URL",
		needs:   authz.ManageBlocks,
		status:  http.StatusNoContent,
	}, a.unblockURL)
}

// BlockedHost is the JSON form of a host that links may not lead to. In the result of a search, it may also stand for a
// blocked URL, or for an entry of a blocklist.
type BlockedHost struct {
	Host      string    `json:"host"`
	URL       string    `json:"url,omitempty" doc:"Set if only this URL is blocked, and not all of the host."`
	ID        int64     `json:"id,omitempty" doc:"Set for a URL that has a block of its own, which this ID lifts."`
	List      string    `json:"list,omitempty" doc:"Set for an entry of a blocklist: the name of that list."`
	CreatedAt time.Time `json:"createdAt"`
}

// ShowBlockedHost returns the JSON form of a blocked host.
func ShowBlockedHost(b sqldb.BlockedHost) BlockedHost {
	return BlockedHost{Host: b.Host, CreatedAt: b.CreatedAt}
}

// ShowBlockEntry returns the JSON form of a block that a search has found.
func ShowBlockEntry(e sqldb.BlockEntry) BlockedHost {
	return BlockedHost{Host: e.Block.Host(), URL: urlOf(e.Block), ID: e.URLID, List: e.List, CreatedAt: e.CreatedAt}
}

// urlOf returns the URL that a block is of, or "" if it is of a host. A block has no scheme, and covers all.
func urlOf(block link.Block) string {
	if !block.IsURL() {
		return ""
	}
	return "https://" + string(block)
}

// BlockedURL is the JSON form of a URL that links may not lead to.
type BlockedURL struct {
	ID        int64     `json:"id"`
	URL       string    `json:"url"`
	CreatedAt time.Time `json:"createdAt"`
}

// ShowBlockedURL returns the JSON form of a blocked URL.
func ShowBlockedURL(b sqldb.BlockedURL) BlockedURL {
	return BlockedURL{ID: b.ID, URL: b.URL, CreatedAt: b.CreatedAt}
}

// BlockMatch is the JSON form of a block that stops a link.
type BlockMatch struct {
	Host string `json:"host"`
	URL  string `json:"url,omitempty" doc:"Set if only this URL is blocked, and not all of the host."`
	List string `json:"list,omitempty" doc:"The blocklist that has the block, if one does. Only admins see it."`
}

func showBlockMatch(m link.BlockMatch) BlockMatch {
	return BlockMatch{Host: m.Block.Host(), URL: urlOf(m.Block), List: m.List}
}

type newBlock struct {
	Host string `json:"host" example:"spam.example"`
}

func (a *API) blockHost(
	ctx context.Context, p auth.Principal, in *jsonBody[newBlock],
) (*jsonResponse[BlockedHost], error) {
	blocked, err := a.Blocks.Add(ctx, p, in.body.Host)
	return respond(ShowBlockedHost(blocked), err)
}

type listBlockedHostsInput struct {
	Search string `query:"q" doc:"Find the hosts, URLs and entries of blocklists that contain this text, or cover it."`
	PageParams
}

func (a *API) listBlockedHosts(
	ctx context.Context, p auth.Principal, in *listBlockedHostsInput,
) (*jsonResponse[List[BlockedHost]], error) {
	if in.Search != "" {
		page, err := a.Blocks.Search(ctx, p, in.Search, in.pageRequest())
		return respond(ListOf(page, ShowBlockEntry), err)
	}
	page, err := a.Blocks.List(ctx, p, in.pageRequest())
	return respond(ListOf(page, ShowBlockedHost), err)
}

type blockParams struct {
	Host string `path:"host"`
}

func (a *API) unblockHost(ctx context.Context, p auth.Principal, in *blockParams) (*noContent, error) {
	return nil, a.Blocks.Remove(ctx, p, in.Host)
}

type newBlockedURL struct {
	URL string `json:"url" example:"https://forms.example/d/1a2b"`
}

func (a *API) blockURL(
	ctx context.Context, p auth.Principal, in *jsonBody[newBlockedURL],
) (*jsonResponse[BlockedURL], error) {
	blocked, err := a.Blocks.AddURL(ctx, p, in.body.URL)
	return respond(ShowBlockedURL(blocked), err)
}

func (a *API) listBlockedURLs(
	ctx context.Context, p auth.Principal, in *PageParams,
) (*jsonResponse[List[BlockedURL]], error) {
	page, err := a.Blocks.ListURLs(ctx, p, in.pageRequest())
	return respond(ListOf(page, ShowBlockedURL), err)
}

type blockedURLParams struct {
	ID int64 `path:"id"`
}

func (a *API) unblockURL(ctx context.Context, p auth.Principal, in *blockedURLParams) (*noContent, error) {
	_, err := a.Blocks.RemoveURL(ctx, p, in.ID)
	return nil, err
}
