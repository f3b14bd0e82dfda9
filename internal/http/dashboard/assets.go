package dashboard

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"
	"path"

	"atajo/internal/http/page"
)

//go:embed assets templates
var files embed.FS

// assets are the style sheet, the script and the icon, by name.
type assets map[string]asset

type asset struct {
	contentType, version string
	body                 []byte
}

func loadAssets() assets {
	all := assets{}
	// Each kind of file is served as one.
	join := func(name, contentType, start string) {
		body := []byte(start)
		parts, _ := fs.Glob(files, "assets/*"+path.Ext(name))
		for _, part := range parts {
			text, _ := files.ReadFile(part) // it was just listed
			body = append(body, text...)
		}
		sum := sha256.Sum256(body)
		all[name] = asset{contentType: contentType, version: hex.EncodeToString(sum[:6]), body: body}
	}
	join("style.css", "text/css; charset=utf-8", page.BaseStyle())
	join("script.js", "text/javascript; charset=utf-8", "")
	join("icon.svg", "image/svg+xml", "")
	return all
}

func (a assets) path(name string) string { return "/-/assets/" + name + "?v=" + a[name].version }

func (a assets) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	file, ok := a[r.PathValue("name")]
	if !ok {
		http.NotFound(w, r)
		return
	}
	// During an upgrade, a page of one version may ask a node of another.
	if r.URL.Query().Get("v") == file.version {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	w.Header().Set("Content-Type", file.contentType)
	_, _ = w.Write(file.body)
}
