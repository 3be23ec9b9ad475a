// Package console serves the clinician's web pages. They are static, and reach
// the relay only through its public API with a member's token, so the package
// holds no data and grants nothing. Start at web/main.js.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed web
var web embed.FS

// With Trusted Types required and no policy allowed, the browser refuses every
// way of turning a string into markup or script. data: is for invite QR codes.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Not mime.TypeByExtension: on Windows the registry can call a script text/plain.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Handler serves the pages at /, /join and /verify, and their files under /console/.
func Handler() http.Handler {
	mux := http.NewServeMux()
	err := fs.WalkDir(web, "web", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		body, err := web.ReadFile(name)
		routes := []string{"/console" + strings.TrimPrefix(name, "web")}
		if name == "web/index.html" {
			routes = []string{"/{$}", "/join", "/verify"}
		}
		for _, route := range routes {
			mux.Handle("GET "+route, file(contentTypes[path.Ext(name)], body))
		}
		return err
	})
	if err != nil {
		panic(err) // the files are compiled in
	}
	return mux
}

func file(contentType string, body []byte) http.Handler {
	etag := fmt.Sprintf(`"%x"`, sha256.Sum256(body))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Type", contentType)
		h.Set("Content-Security-Policy", policy)
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("X-Content-Type-Options", "nosniff")
		// Revalidated on every load, so an upgrade never mixes old modules with new.
		h.Set("Cache-Control", "no-cache")
		h.Set("ETag", etag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
	})
}
