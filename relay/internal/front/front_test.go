package front

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestNoConnectionIsKeptAliveWhileTheRoomToPublishIsHalfUsed(t *testing.T) {
	l := &Listener{limit: 1000}
	guard := Guard(t.Context(), l, func() int { return 400 }, http.NotFoundHandler())
	for open, want := range map[int64]string{450: "", 451: "close"} {
		l.open.Store(open)
		w := httptest.NewRecorder()
		if guard.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/v1/me", nil)); w.Header().Get("Connection") != want {
			t.Errorf("with %d open, Connection is %q", open, w.Header().Get("Connection"))
		}
	}
}
