package manage

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"atajo/internal/auth"
	"atajo/internal/link"
	"atajo/internal/store"
)

// FindOrCreate is NewLink.Reuse for any request: it returns a working link of
// the caller's that has the target, alias, options and tags asked for, and
// creates one only if there is none. Unless the request is for a plain link
// without tags, two calls at once may both create one.
func (k *Catalog) FindOrCreate(ctx context.Context, c auth.Caller, request NewLink) (*link.Link, error) {
	if err := k.m.MayCreate(c); err != nil {
		return nil, err
	}
	request.Reuse = true // which draft refuses to an anonymous caller
	wanted, err := k.m.draft(ctx, c, request, stored(time.Now()))
	if err != nil {
		return nil, err
	}
	if request.Reuse = wanted.Plain() && len(wanted.Tags) == 0; !request.Reuse {
		candidates, err := k.candidates(ctx, wanted)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(candidates, func(l *link.Link) bool { return standsIn(l, wanted) }); i >= 0 {
			return candidates[i], nil
		}
	}
	return k.m.CreateLink(ctx, c, request)
}

// candidates returns the link that has wanted's alias, or else the owner's
// newest links to its target.
func (k *Catalog) candidates(ctx context.Context, wanted *link.Link) (links []*link.Link, err error) {
	if wanted.Kind == link.Alias {
		l, err := k.m.store.Link(ctx, wanted.Domain, wanted.Code)
		if errors.Is(err, link.ErrNotFound) {
			return nil, nil
		}
		return []*link.Link{l}, err
	}
	err = k.scan(ctx, func(ctx context.Context) (err error) {
		links, err = k.m.store.LinksIn(ctx, store.Selection{Owner: wanted.Owner, Domain: &wanted.Domain, URL: wanted.URL},
			store.Window{Descending: true, Limit: MaxPageSize})
		return err
	})
	return links, err
}

func standsIn(l, wanted *link.Link) bool {
	lacksTag := slices.ContainsFunc(wanted.Tags, func(tag string) bool { return !slices.Contains(l.Tags, tag) })
	return l.Owner == wanted.Owner && l.URL == wanted.URL && !l.Disabled && !l.Locked && l.Private() == wanted.Private() &&
		l.ExpiresAt.Equal(wanted.ExpiresAt) && reflect.DeepEqual(l.Options, wanted.Options) && !lacksTag
}
