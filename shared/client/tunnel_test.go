package client_test

import (
	"bufio"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

// handshake reads a client's request for a tunnel, and returns its login, or false if it was refused.
type handshake func(r *bufio.Reader, w io.Writer) (login string, ok bool)

func connectAnswering(status string) handshake {
	return func(r *bufio.Reader, w io.Writer) (string, bool) {
		request, err := http.ReadRequest(r)
		if err != nil || request.Host != "example.com:443" {
			return "", false
		}
		_, _ = io.WriteString(w, "HTTP/1.1 "+status+"\r\n\r\n")
		request.Header.Set("Authorization", request.Header.Get("Proxy-Authorization"))
		user, password, _ := request.BasicAuth()
		return user + ":" + password, status == "200"
	}
}

func socks(r *bufio.Reader, w io.Writer) (string, bool) {
	counted := func(skip int) string {
		_, _ = r.Discard(skip)
		n, _ := r.ReadByte()
		field := make([]byte, n)
		_, _ = io.ReadFull(r, field)
		return string(field)
	}
	counted(1)
	_, _ = w.Write([]byte{5, 2})
	login := counted(1) + ":" + counted(0)
	_, _ = w.Write([]byte{1, 0})
	host := counted(4)
	_, _ = r.Discard(2)
	_, _ = w.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
	return login, host == "example.com"
}

// behind returns a client that can reach its relay only through a proxy, and the logins that the proxy gets.
func behind(t *testing.T, prefix string, shake handshake) (*client.Client, chan string) {
	relay := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/stream" {
			_, _ = io.WriteString(w, "{}")
		} else if conn, err := (&websocket.Upgrader{Subprotocols: []string{wire.Subprotocol}}).Upgrade(w, r, nil); err == nil {
			_ = conn.WriteJSON(wire.Frame{Type: wire.FrameHeartbeat})
			_ = conn.Close()
		}
	}))
	t.Cleanup(relay.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if strings.HasPrefix(prefix, "https") {
		listener = tls.NewListener(listener, relay.TLS)
	}
	t.Cleanup(func() { _ = listener.Close() })
	logins := make(chan string, 2)
	serve := func(near net.Conn) {
		defer near.Close()
		r := bufio.NewReader(near)
		if login, ok := shake(r, near); ok {
			logins <- login
			if far, err := net.Dial("tcp", relay.Listener.Addr().String()); err == nil {
				go func() { _, _ = io.Copy(far, r); _ = far.Close() }()
				_, _ = io.Copy(near, far)
			}
		}
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go serve(near)
		}
	}()
	via, _ := url.Parse(prefix + listener.Addr().String())
	transport := &http.Transport{Proxy: http.ProxyURL(via), TLSClientConfig: relay.Client().Transport.(*http.Transport).TLSClientConfig}
	t.Cleanup(transport.CloseIdleConnections)
	return &client.Client{URL: "https://example.com", HTTP: &http.Client{Transport: transport}}, logins
}

func TestStreamAndRequestsGetThroughTheSameProxies(t *testing.T) {
	for prefix, want := range map[string]string{
		"http://": ":", "http://ada@": "ada:", "http://ada:p%40ss@": "ada:p@ss", "https://": ":", "https://ada@": "ada:",
		"socks5://ada:secret@": "ada:secret", "socks5h://ada:secret@": "ada:secret", "socks5h://ada@": "ada:",
	} {
		t.Run(prefix, func(t *testing.T) {
			shake := connectAnswering("200")
			if strings.HasPrefix(prefix, "socks") {
				shake = socks
			}
			c, logins := behind(t, prefix, shake)
			if _, err := c.Me(t.Context()); err != nil {
				t.Fatal(err)
			}
			stream, err := c.Stream(t.Context(), "")
			if err != nil {
				t.Fatal(err)
			}
			defer stream.Close()
			if frame, err := stream.Read(); frame.Type != wire.FrameHeartbeat {
				t.Errorf("read %+v, %v", frame, err)
			}
			if request, stream := <-logins, <-logins; request != want || stream != want {
				t.Errorf("the request logged in as %q and the stream as %q, want %q", request, stream, want)
			}
		})
	}
}

func TestAProxysBareRefusalIsAnError(t *testing.T) {
	c, _ := behind(t, "http://ada:secret@", connectAnswering("403"))
	_, err := c.Stream(t.Context(), "")
	if err == nil || !strings.Contains(err.Error(), "proxy: it answered HTTP 403") || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
	if _, err = c.Me(t.Context()); err == nil || !strings.Contains(err.Error(), "check the proxy at 127.0.0.1:") || strings.Contains(err.Error(), "secret") {
		t.Errorf("a request got %v", err)
	}
}
