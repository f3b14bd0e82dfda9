package api

import (
	"context"
	"net/http"
	"time"

	"atajo/internal/core/auth"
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
		summary: "List the blocked hosts",
		needs:   authz.ManageBlocks,
	}, a.listBlockedHosts)
	register(a, route{
		id:      "unblockHost",
		pattern: "DELETE /api/blocked-hosts/{host}",
		summary: "Lift a block",
		needs:   authz.ManageBlocks,
		status:  http.StatusNoContent,
	}, a.unblockHost)
}

// BlockedHost is the JSON form of a host that links may not lead to.
type BlockedHost struct {
	Host      string    `json:"host"`
	CreatedAt time.Time `json:"createdAt"`
}

// ShowBlockedHost returns the JSON form of a blocked host.
func ShowBlockedHost(b sqldb.BlockedHost) BlockedHost { return BlockedHost(b) }

type newBlock struct {
	Host string `json:"host" example:"spam.example"`
}

func (a *API) blockHost(
	ctx context.Context, p auth.Principal, in *jsonBody[newBlock],
) (*jsonResponse[BlockedHost], error) {
	blocked, err := a.Blocks.Add(ctx, p, in.body.Host)
	return respond(ShowBlockedHost(blocked), err)
}

func (a *API) listBlockedHosts(
	ctx context.Context, p auth.Principal, in *PageParams,
) (*jsonResponse[List[BlockedHost]], error) {
	page, err := a.Blocks.List(ctx, p, in.pageRequest())
	return respond(ListOf(page, ShowBlockedHost), err)
}

type blockParams struct {
	Host string `path:"host"`
}

func (a *API) unblockHost(ctx context.Context, p auth.Principal, in *blockParams) (*noContent, error) {
	return nil, a.Blocks.Remove(ctx, p, in.Host)
}
