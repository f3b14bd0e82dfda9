package sqldb

import (
	"context"
	"database/sql"

	"atajo/internal/core/link"
)

// subtreeQuery reads the database's version, the key $2 on the domain $1, and the first $5 keys from $3 up to $4. Only
// the version's row has numbers. Both engines order keys by their bytes.
const subtreeQuery = `
	SELECT ` + versionColumns + ` FROM ` + versionTables + `
	UNION ALL
	SELECT key, NULL, NULL FROM links WHERE domain_id = $1 AND key = $2
	UNION ALL
	SELECT key, NULL, NULL FROM (
		SELECT key FROM links WHERE domain_id = $1 AND key >= $3 AND key < $4 ORDER BY key LIMIT $5) below`

// Subtree holds the keys of the links, deleted or not, at one key and below it, such as "docs" and "docs/setup".
type Subtree struct {
	Version link.Version
	Codes   []string // the Code of each key
}

// ReadSubtree reads root's subtree in one statement. It stops at limit keys below root, whose code must be
// link.Storable.
func (r *RouteReader) ReadSubtree(ctx context.Context, root link.Key, limit int) (Subtree, error) {
	const afterSlash = string('/' + 1)
	var tree Subtree
	err := each(ctx, r.pool, func(row scanner) error {
		var (
			text       string
			seq, nonce sql.NullInt64
		)
		if err := row.Scan(&text, &seq, &nonce); err != nil {
			return err
		}
		if seq.Valid {
			tree.Version = link.Version{Epoch: text, Seq: seq.Int64, Nonce: nonce.Int64}
		} else {
			tree.Codes = append(tree.Codes, text)
		}
		return nil
	}, subtreeQuery, root.Domain, root.Code, root.Code+"/", root.Code+afterSlash, limit)
	return tree, wrap("list the codes below a link", err)
}
