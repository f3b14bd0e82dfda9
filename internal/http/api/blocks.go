package api

import (
	"context"
	"net/http"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/storage/sqldb"
)

func (a *API) addBlockRoutes() {
	add(a, operation{id: "blockHost", route: "POST /api/blocked-hosts", summary: "Block a host and its subdomains", status: http.StatusCreated}, a.blockHost)
	add(a, operation{id: "listBlockedHosts", route: "GET /api/blocked-hosts", summary: "List the blocked hosts"}, a.listBlockedHosts)
	add(a, operation{id: "unblockHost", route: "DELETE /api/blocked-hosts/{host}", summary: "Lift a block", status: http.StatusNoContent}, a.unblockHost)
}

// BlockedHost is a block as the API shows it.
type BlockedHost struct {
	Host      string    `json:"host"`
	CreatedAt time.Time `json:"createdAt"`
}

// ShowBlockedHost returns a block in the form of the API.
func ShowBlockedHost(b sqldb.BlockedHost) BlockedHost { return BlockedHost(b) }

type newBlock struct {
	Host string `json:"host" example:"spam.example"`
}

func (a *API) blockHost(ctx context.Context, c auth.Principal, in *jsonBody[newBlock]) (*reply[BlockedHost], error) {
	b, err := a.Blocks.Add(ctx, c, in.body.Host)
	return replyWith(ShowBlockedHost(b), err)
}

func (a *API) listBlockedHosts(ctx context.Context, c auth.Principal, in *PageParams) (*reply[List[BlockedHost]], error) {
	page, err := a.Blocks.List(ctx, c, in.paging())
	return replyWith(ListOf(page, ShowBlockedHost), err)
}

type blockParams struct {
	Host string `path:"host"`
}

func (a *API) unblockHost(ctx context.Context, c auth.Principal, in *blockParams) (*struct{}, error) {
	return nil, a.Blocks.Remove(ctx, c, in.Host)
}
