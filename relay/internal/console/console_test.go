package console

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

func get(path string, header http.Header) *httptest.ResponseRecorder {
	req := httptest.NewRequest(http.MethodGet, path, nil)
	req.Header = header
	w := httptest.NewRecorder()
	Handler().ServeHTTP(w, req)
	return w
}

func TestEveryFileIsServedWithItsTypeUnderTheStrictPolicy(t *testing.T) {
	paths := []string{"/", "/join", "/verify"}
	elsewhere := regexp.MustCompile(`(src=|href=|from |url\(|@import )["']?(https?:|/)`)
	err := fs.WalkDir(web, "web", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != "web/index.html" {
			paths = append(paths, "/console"+strings.TrimPrefix(name, "web"))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		w := get(path, http.Header{})
		if w.Code != http.StatusOK || w.Header().Get("Content-Type") == "" {
			t.Errorf("%s: status %d, type %q", path, w.Code, w.Header().Get("Content-Type"))
		}
		csp := w.Header().Get("Content-Security-Policy")
		for _, want := range []string{"default-src 'none'", "frame-ancestors 'none'", "require-trusted-types-for 'script'"} {
			if !strings.Contains(csp, want) || strings.Contains(csp, "unsafe") {
				t.Errorf("%s: policy %q, want %q and nothing unsafe", path, csp, want)
			}
		}
		if w.Header().Get("Referrer-Policy") != "no-referrer" || w.Header().Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%s: headers %v", path, w.Header())
		}
		if found := elsewhere.FindString(w.Body.String()); found != "" {
			t.Errorf("%s: %q is not relative, so it breaks behind a path prefix", path, found)
		}
	}
}

func TestNothingElseIsServed(t *testing.T) {
	for _, path := range []string{"/console/", "/console/pages/", "/console/index.html", "/join/", "/v1/patients"} {
		if w := get(path, http.Header{}); w.Code != http.StatusNotFound {
			t.Errorf("%s: status %d, want 404", path, w.Code)
		}
	}
}

func TestAnUnchangedFileIsNotSentAgain(t *testing.T) {
	etag := get("/console/main.js", http.Header{}).Header().Get("ETag")
	if w := get("/console/main.js", http.Header{"If-None-Match": {etag}}); w.Code != http.StatusNotModified {
		t.Errorf("status %d, want 304", w.Code)
	}
}
