package importer

import (
	"context"
	"fmt"
)

// Block is a host that a file lists as blocked.
type Block struct {
	Host string
}

func (Block) noun() string { return "a blocked host" }

// addTo warns if the block may stop links that were here before.
func (b Block) addTo(ctx context.Context, im *Import) (warning string, err error) {
	before := im.to.Caches.Policy()
	blocked, err := im.to.Blocks.Add(ctx, im.principal, b.Host)
	if err != nil || !im.hadLinks || before.Blocks("https://"+blocked.Host) {
		return "", err
	}
	return fmt.Sprintf("%s is now blocked, which also stops the links to it that were here", blocked.Host), nil
}
