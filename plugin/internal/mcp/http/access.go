package http

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/plugin/internal/home"
)

// TokenFile is the file in the home that holds the token, and nothing else.
const TokenFile = "http-token"

const shortestToken = 16

// CheckToken refuses a token that could be guessed, or could not be sent in a header.
func CheckToken(token string) error {
	if len(token) < shortestToken || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fmt.Errorf("a token needs at least %d ASCII characters and no spaces", shortestToken)
	}
	return nil
}

// HomeToken returns the home's token, which it makes the first time.
func HomeToken(h home.Home) (string, error) {
	unlock, err := h.Lock(TokenFile, 5*time.Second)
	if err != nil {
		return "", err
	}
	defer unlock()
	saved, err := os.ReadFile(h.Path(TokenFile))
	if errors.Is(err, os.ErrNotExist) {
		saved = []byte(rand.Text() + "\n")
		err = h.Replace(TokenFile, func(w io.Writer) error {
			_, err := w.Write(saved)
			return err
		})
	}
	if err != nil {
		return "", fmt.Errorf("keep the HTTP token: %w", err)
	}
	token := strings.TrimSpace(string(saved))
	if err := CheckToken(token); err != nil {
		return "", fmt.Errorf("%s: %w; delete the file to have a new one made", h.Path(TokenFile), err)
	}
	return token, nil
}

// admit refuses web pages, names that could have been rebound, and strangers.
func (h *handler) admit(w http.ResponseWriter, r *http.Request) bool {
	switch {
	case !h.knownAs(r.Host):
		refuse(w, http.StatusForbidden, "this server is not known by that name; use its address, or start it with --http-host NAME")
	case !sameOrigin(r):
		refuse(w, http.StatusForbidden, "pages from another origin may not call this server")
	case r.URL.Path != Path:
		refuse(w, http.StatusNotFound, "the MCP endpoint is "+Path)
	case !h.bearsToken(r):
		w.Header().Set("WWW-Authenticate", `Bearer realm="unsay"`)
		refuse(w, http.StatusUnauthorized, "send the token as Authorization: Bearer TOKEN; unsay serve says where it is when it starts")
	default:
		return true
	}
	h.Log.Debug("refused an HTTP request", "from", r.RemoteAddr)
	return false
}

// knownAs allows any address, because only a name can be pointed at this machine by someone else.
func (h *handler) knownAs(host string) bool {
	name := strings.TrimSuffix((&url.URL{Host: host}).Hostname(), ".")
	if _, err := netip.ParseAddr(name); err == nil {
		return true
	}
	same := func(known string) bool { return strings.EqualFold(name, known) }
	return same("localhost") || slices.ContainsFunc(h.Names, same)
}

func sameOrigin(r *http.Request) bool {
	return !slices.ContainsFunc(r.Header.Values("Origin"), func(origin string) bool {
		return !strings.EqualFold(origin, "http://"+r.Host) && !strings.EqualFold(origin, "https://"+r.Host)
	})
}

// bearsToken also takes the token as a Basic password, for hosts whose only setting is a URL.
func (h *handler) bearsToken(r *http.Request) bool {
	_, given, _ := r.BasicAuth()
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		given = strings.TrimSpace(token)
	}
	// Hashing first hides the length too.
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(h.Token))
	return given != "" && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}
