package dashboard

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"

	"atajo/internal/http/page"
)

//go:embed assets
var assetFiles embed.FS

// assetVersionBytes is how much of the hash of an asset's content makes up its version.
const assetVersionBytes = 6

// assets holds the style sheet, the script and the icon by name, and serves them under /-/assets/.
type assets map[string]asset

type asset struct {
	contentType string
	version     string // Changes with the body. It is part of the URL, so browsers can cache the asset for good.
	body        []byte
}

func loadAssets() assets {
	return assets{
		"style.css": newAsset("text/css; charset=utf-8", page.BaseStyle()+concatFiles("assets/*.css")),
		"script.js": newAsset("text/javascript; charset=utf-8", concatFiles("assets/*.js")),
		"icon.svg":  newAsset("image/svg+xml", concatFiles("assets/icon.svg")),
	}
}

func newAsset(contentType, content string) asset {
	body := []byte(content)
	hash := sha256.Sum256(body)
	return asset{
		contentType: contentType,
		version:     hex.EncodeToString(hash[:assetVersionBytes]),
		body:        body,
	}
}

// concatFiles joins the embedded files that match a pattern, in the order of their names.
func concatFiles(pattern string) string {
	var joined []byte
	names, _ := fs.Glob(assetFiles, pattern) // Glob fails only for a malformed pattern.
	for _, name := range names {
		content, _ := assetFiles.ReadFile(name) // Reading an embedded file that exists cannot fail.
		joined = append(joined, content...)
	}
	return string(joined)
}

// url returns the path and query of the current version of an asset.
func (a assets) url(name string) string { return "/-/assets/" + name + "?v=" + a[name].version }

func (a assets) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	file, ok := a[r.PathValue("name")]
	if !ok {
		http.NotFound(w, r)
		return
	}
	// During a rolling upgrade, a page from one release may request its assets from a node that runs another. That
	// response has the wrong content for its URL, and must not be cached.
	if r.URL.Query().Get("v") == file.version {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	w.Header().Set("Content-Type", file.contentType)
	_, _ = w.Write(file.body)
}
