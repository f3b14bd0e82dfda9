package api

import (
	"context"

	"atajo/internal/core/auth"
	"atajo/internal/lib/qr"
	"atajo/internal/service/authz"
)

func (a *API) registerQRRoutes() {
	register(a, route{
		id:      "getLinkQR",
		pattern: "GET /api/links/{code}/qr",
		summary: "Draw a link's QR code",
		needs:   authz.ReadLinks,
		content: binaryContent("image/png", "image/svg+xml"),
	}, a.getLinkQR)
}

type qrInput struct {
	LinkParams
	Format string `query:"format" enum:"png,svg" default:"png"`
	Size   int    `query:"size" minimum:"64" maximum:"2048" default:"512" doc:"Width and height in pixels."`
}

func (a *API) getLinkQR(ctx context.Context, p auth.Principal, in *qrInput) (*download, error) {
	l, err := a.Links.Get(ctx, p, in.ref())
	if err != nil {
		return nil, err
	}
	image, contentType, err := qr.Image(a.Domains.ShortURL(l), in.Format, in.Size)
	if err != nil {
		return nil, err
	}
	return &download{ContentType: binaryContentType(ctx, contentType), Body: image}, nil
}
