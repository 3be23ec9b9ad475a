package e2e

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("want %q, in the order %q, in:\n%s", part, parts, text)
		}
	}
}

func wantAbsent(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("want no %q in:\n%s", part, text[max(0, at-400):min(len(text), at+400)])
		}
	}
}

func wantPrefix(t *testing.T, text, prefix string) {
	t.Helper()
	if !strings.HasPrefix(text, prefix) {
		t.Fatalf("want it to open with %q:\n%s", prefix, text)
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %#v, want %#v", what, got, want)
	}
}

func quoted(words string) string { return "“" + words + "”" }

// wantRetraction checks that a reply opens with exactly one retraction, in each
// view that a host may take of it, which holds parts in order. It returns that.
func wantRetraction(t *testing.T, reply rig.Reply, uri string, parts ...string) string {
	t.Helper()
	if len(reply.Corrections) != 1 {
		t.Fatalf("want one correction, got %d:\n%s", len(reply.Corrections), reply.Text)
	}
	retraction := reply.Corrections[0].Retraction
	wantEqual(t, "the correction's URI", reply.Corrections[0].URI, uri)
	wantPrefix(t, retraction, stopPhrase)
	wantPrefix(t, reply.Text, retraction)
	wantPrefix(t, reply.Speech, retraction)
	wantEqual(t, "the number of stops", strings.Count(reply.Text, stopPhrase), 1)
	if reply.Structured != nil {
		wantEqual(t, "the structured text", reply.Structured["text"], any(reply.Text))
	}
	wantInOrder(t, retraction, parts...)
	return retraction
}

// wantChange is wantRetraction for one wording replaced by another.
func (s *scene) wantChange(reply rig.Reply, topic, from, to string) string {
	s.t.Helper()
	return wantRetraction(s.t, reply, s.URI(topic), quoted(from), quoted(to))
}

func wantNoCorrection(t *testing.T, reply rig.Reply) {
	t.Helper()
	if len(reply.Corrections) > 0 {
		t.Fatalf("want no correction, got:\n%s", reply.Text)
	}
	wantAbsent(t, asJSON(t, reply), stopPhrase, "unsay/retraction", "unsay/previous")
}

// wantWords checks for a plain answer.
func wantWords(t *testing.T, reply rig.Reply, words string) {
	t.Helper()
	wantNoCorrection(t, reply)
	wantEqual(t, "isError", reply.IsError, false)
	wantInOrder(t, reply.Text, words)
	wantInOrder(t, reply.Speech, words)
}

// wantProblem checks that the relay refused, with one of these statuses and a reason.
func wantProblem(t *testing.T, err error, statuses ...int) wire.Problem {
	t.Helper()
	problem, ok := errors.AsType[*wire.Problem](err)
	if !ok || !slices.Contains(statuses, problem.Status) || problem.Detail == "" {
		t.Fatalf("want a refusal with a status of %v, got %#v", statuses, err)
	}
	return *problem
}

// wantInvalid checks that the relay refused a request and named the field at fault.
func wantInvalid(t *testing.T, err error, field string) wire.Problem {
	t.Helper()
	problem := wantProblem(t, err, http.StatusBadRequest, http.StatusConflict, http.StatusUnprocessableEntity)
	wantEqual(t, "the field at fault", problem.Field, field)
	return problem
}

// errorOf keeps only a call's error.
func errorOf[T any](_ T, err error) error { return err }

func asJSON(t *testing.T, value any) string {
	t.Helper()
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	rigtest.Check(t, encoder.Encode(value))
	return text.String()
}

// everythingSent is all that the plugin's latest run has written to its host.
func everythingSent(plugin *rig.Plugin) string {
	var text strings.Builder
	for _, line := range plugin.Lines() {
		if line.FromPlugin {
			text.Write(line.Data)
		}
	}
	return text.String()
}

// everythingIn is the names and contents of a folder's files, but for locks, which Windows will not read.
func everythingIn(t *testing.T, dir string) string {
	t.Helper()
	var text strings.Builder
	rigtest.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasSuffix(path, "lock") {
			var data []byte
			data, err = os.ReadFile(path)
			text.WriteString(entry.Name() + "\n" + string(data))
		}
		if errors.Is(err, fs.ErrNotExist) { // replaced while we looked
			return nil
		}
		return err
	}))
	return text.String()
}

// wantHidden is wantAbsent for secrets, which hex and base64 do not hide. Base64
// has three spellings of a string, by where it starts.
func wantHidden(t *testing.T, text string, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		wantAbsent(t, text, secret, hex.EncodeToString([]byte(secret)))
		for skip := range 3 {
			whole := []byte(secret[skip : skip+(len(secret)-skip)/3*3])
			wantAbsent(t, text, base64.RawStdEncoding.EncodeToString(whole), base64.RawURLEncoding.EncodeToString(whole))
		}
	}
}
