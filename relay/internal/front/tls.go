package front

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// rereadEvery is how stale a certificate may be after its files are renewed.
const rereadEvery = 10 * time.Second

// TLS returns a server's settings, with a certificate that follows its files.
// It offers only HTTP/1.1, so that one connection is one request or one stream.
func TLS(certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	first, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("read --tls-cert and --tls-key, which must be a PEM certificate chain and its key: %w", err)
	}
	var mu sync.Mutex
	current, readAt := &first, time.Now()
	return &tls.Config{
		MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"},
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			mu.Lock()
			defer mu.Unlock()
			if time.Since(readAt) >= rereadEvery {
				readAt = time.Now()
				if renewed, err := tls.LoadX509KeyPair(certFile, keyFile); err != nil {
					log.Warn("cannot reread the TLS certificate; still using the last one", "error", err)
				} else {
					current = &renewed
				}
			}
			return current, nil
		},
	}, nil
}
