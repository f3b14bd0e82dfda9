package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"atajo/internal/core/link"
	"atajo/internal/service/blocks"
)

// singleBlock is a setting that is stored together with its neighbours, since a file may have very many.
type singleBlock interface {
	// parse returns the block, and a URL that it covers.
	parse() (block link.Block, url string, err error)
}

// BlockedHost is a host that a file lists as blocked.
type BlockedHost struct {
	Host string
}

func (BlockedHost) noun() string { return "a blocked host" }

func (b BlockedHost) parse() (block link.Block, url string, err error) {
	block, err = link.ParseBlockedHost("host", b.Host)
	return block, "https://" + string(block) + "/", err
}

// BlockedURL is a URL that a file lists as blocked.
type BlockedURL struct {
	URL string
}

func (BlockedURL) noun() string { return "a blocked URL" }

func (b BlockedURL) parse() (block link.Block, url string, err error) {
	block, err = link.ParseBlockedURL("url", b.URL)
	if err != nil {
		return "", "", err
	}
	target, err := link.ParseReportedURL("url", b.URL)
	return block, target.URL, err
}

// blockBatch holds the single blocks that are yet to be stored.
type blockBatch struct {
	hosts, urls []string
	has         map[link.Block]bool
	added       int // how many of them are new to the installation
}

// queueBlock adds a block to the batch. It warns if the block may stop links that were here before.
func (im *Import) queueBlock(batch *blockBatch, setting singleBlock) (warning string, err error) {
	block, url, err := setting.parse()
	if err != nil || batch.has[block] {
		return "", err
	}
	if batch.has == nil {
		batch.has = map[link.Block]bool{}
	}
	batch.has[block] = true
	if blocked, ok := setting.(BlockedURL); ok {
		batch.urls = append(batch.urls, blocked.URL)
	} else {
		batch.hosts = append(batch.hosts, string(block))
	}

	covering := im.to.Caches.Policy().BlocksOf(url)
	if !slices.Contains(covering, link.BlockMatch{Block: block}) {
		batch.added++
	}
	if !im.hadLinks || len(covering) > 0 {
		return "", nil
	}
	return fmt.Sprintf("%.300s is now blocked, which also stops the links to it that were here", block), nil
}

// storeBlocks stores the blocks of a batch, and empties it.
func (im *Import) storeBlocks(ctx context.Context, batch *blockBatch) error {
	if len(batch.hosts) > 0 {
		if err := im.to.Blocks.AddHosts(ctx, im.principal, batch.hosts); err != nil {
			return err
		}
	}
	if len(batch.urls) > 0 {
		if err := im.to.Blocks.AddURLs(ctx, im.principal, batch.urls); err != nil {
			return err
		}
	}
	im.added.Blocks += batch.added
	*batch = blockBatch{}
	return nil
}

// Blocklist is a whole blocklist in a file.
type Blocklist struct {
	Name string
	// Text has a link.Block on each line.
	Text string
}

func (Blocklist) noun() string { return "a blocklist" }

// addTo does not replace a list that is here, since an old file would then lift the blocks of later refreshes.
func (b Blocklist) addTo(ctx context.Context, im *Import) (warning string, err error) {
	created, err := im.to.Blocks.RestoreList(ctx, im.principal, b.Name, b.Text)
	if errors.Is(err, blocks.ErrListDiffers) {
		return fmt.Sprintf("the blocklist %q is here with other entries, and stays as it is; "+
			"to get those of the file, remove it and import again", b.Name), nil
	}
	if err != nil || !created {
		return "", err
	}
	im.added.Blocklists = append(im.added.Blocklists, b.Name)
	if !im.hadLinks {
		return "", nil
	}
	return fmt.Sprintf("the blocklist %q now applies, also to the links that were here", b.Name), nil
}
