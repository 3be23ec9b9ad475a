package main

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unsay/unsay/internal/redistest"
)

// After a move to Redis, a command that forgets --redis still finds the old journal.
func TestBackupAndRestoreSayWhichStoreTheyUsed(t *testing.T) {
	t.Parallel()
	data, file, url := t.TempDir(), filepath.Join(t.TempDir(), "backup"), redistest.Start(t)
	b, _, err := storeFlags{Data: data}.open(t.Context(), 0, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	_ = b.Close()
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"backup"}, "from the embedded store in " + data},
		{[]string{"restore"}, "into the embedded store in " + data},
		{[]string{"restore", "--redis", url}, "into Redis"},
		{[]string{"backup", "--redis", url}, "from Redis"},
	} {
		var said strings.Builder
		if code := run(t.Context(), append(c.args, "--data", data, file), &said, &said); code != 0 || !strings.Contains(said.String(), c.want) {
			t.Errorf("%v: exit %d, %q, want %q", c.args, code, said.String(), c.want)
		}
	}
}
