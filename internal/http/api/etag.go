package api

import (
	"context"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/service/links"
)

var (
	// firstEntityTag matches the first member of a list of entity tags (RFC 9110, 8.8.3), and the separator after it.
	firstEntityTag = regexp.MustCompile(`^(?:W/)?"([^"\x00-\x20\x7f]*)"[ \t]*(?:,[, \t]*|$)`)
	// versionTag matches the text of a link's entity tag. Some proxies append the name of their compression to it.
	versionTag = regexp.MustCompile(`^([1-9]\d{0,17})(?:-(?:gzip|deflate|br|zstd))?$`)
)

// linkResponse is the output of a handler that returns one link.
type linkResponse struct {
	ETag string `header:"ETag" doc:"The link's version in double quotes, for If-Match."`
	Body Link
}

// respondWithLink returns a link with its entity tag, or only the error if there is one.
func (a *API) respondWithLink(p auth.Principal, l *link.Link, err error) (*linkResponse, error) {
	if err != nil {
		return nil, err
	}
	return &linkResponse{ETag: entityTag(l), Body: ShowLinkTo(p, l, a.Services)}, nil
}

func entityTag(l *link.Link) string { return `"` + strconv.FormatInt(l.Version, 10) + `"` }

// ifMatch returns the precondition in the If-Match headers of the request that is being served. It does not leave them
// to huma, which reads only the first, and takes an empty one for none.
//
// RFC 9110 lets no weak tag match, because its bytes may differ. But a link's tag names a version and not bytes, and a
// proxy that compresses a response makes it weak. Behind one, no conditional request could then succeed.
func ifMatch(ctx context.Context) (links.Precondition, error) {
	values := ctx.Value(requestKey{}).(*http.Request).Header.Values("If-Match")
	rest := strings.Trim(strings.Join(values, ","), ", \t")
	if len(values) == 0 || rest == "*" {
		return links.Unconditional, nil
	}
	var versions []int64
	for {
		member := firstEntityTag.FindStringSubmatch(rest)
		if member == nil {
			return nil, httpx.NewError(http.StatusBadRequest,
				`If-Match cannot be read; send the link's ETag with its double quotes, as in If-Match: "3"`)
		}
		if tag := versionTag.FindStringSubmatch(member[1]); tag != nil {
			version, _ := strconv.ParseInt(tag[1], 10, 64) // The pattern allows only numbers that fit.
			versions = append(versions, version)
		}
		rest = rest[len(member[0]):]
		if rest == "" {
			return links.IfVersion(versions...), nil
		}
	}
}

// documentIfMatch adds the header If-Match to a registered route of the OpenAPI document.
func (a *API) documentIfMatch(pattern string) {
	method, path, _ := strings.Cut(pattern, " ")
	operation := *operationSlot(a.huma.OpenAPI().Paths[path], method)
	operation.Parameters = append(operation.Parameters, &huma.Param{
		Name:        "If-Match",
		In:          "header",
		Description: `The link's ETag, such as "3" with the quotes; a list of them; or *. Another version gets 412.`,
		Schema:      &huma.Schema{Type: huma.TypeString, Pattern: `^(\*|(W/)?"[!#-~]*"(, ?(W/)?"[!#-~]*")*)$`},
	})
}
