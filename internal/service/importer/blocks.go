package importer

import (
	"context"
	"fmt"
)

// AddBlock blocks a host that the file lists as blocked. It warns if that may stop links that were here before.
func (im *Import) AddBlock(ctx context.Context, host string) (warning string, err error) {
	before := im.to.Caches.Policy()
	blocked, err := im.to.Blocks.Add(ctx, im.principal, host)
	if err != nil || !im.hadLinks || before.Blocked[blocked.Host] {
		return "", err
	}
	return fmt.Sprintf("%s is now blocked, which also stops the links to it that were here", blocked.Host), nil
}
