package redistest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/unsay/unsay/internal/testbed"
)

// ErrNoRedis means that there is no redis-server to run.
var ErrNoRedis = errors.New("no redis-server: install it, or name one in UNSAY_TEST_REDIS_SERVER")

// Config says how to run a redis-server.
type Config struct {
	Dir    string // for its files; required
	Binary string // default: UNSAY_TEST_REDIS_SERVER, else redis-server on the PATH
	// Args override the defaults, which are an append-only file synced at every
	// write and no snapshots. With "--sentinel" among them there are no defaults.
	Args []string
	// Settings are put in the configuration file, which a Sentinel goes on to rewrite.
	Settings string
}

// Redis is a redis-server on a port of its own. Changes to its Args take effect
// at the next Start. One goroutine at a time may start and stop it.
type Redis struct {
	Config
	*testbed.Process // the latest
	URL              string
	Addr             string
	Port             int
	Log              testbed.Log
	port             *testbed.Port
}

var redisReady = regexp.MustCompile(`(?i)ready to accept connections|sentinel id is`)

// Launch returns once the server has loaded its data.
func Launch(config Config) (*Redis, error) {
	var err error
	if config.Binary, err = exec.LookPath(cmp.Or(config.Binary, os.Getenv("UNSAY_TEST_REDIS_SERVER"), "redis-server")); err != nil {
		return nil, fmt.Errorf("%w (%w)", ErrNoRedis, err)
	}
	settings := "bind 127.0.0.1\n"
	if !slices.Contains(config.Args, "--sentinel") {
		settings += "save \"\"\nappendonly yes\nappendfsync always\n"
	}
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(config.Dir, "redis.conf"), []byte(settings+config.Settings+"\n"), 0o600); err != nil {
		return nil, err
	}
	port, err := testbed.ReservePort()
	if err != nil {
		return nil, err
	}
	r := &Redis{Config: config, URL: "redis://" + port.Addr, Addr: port.Addr, Port: port.Number, port: port}
	if err := r.Start(); err != nil {
		port.Release()
		return nil, err
	}
	return r, nil
}

// Start starts a stopped server again, on the files it left.
func (r *Redis) Start() error {
	cmd := exec.Command(r.Binary, append([]string{"./redis.conf", "--port", strconv.Itoa(r.Port)}, r.Args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.Dir, &r.Log, &r.Log
	p, _, err := testbed.StartServer(cmd, &r.Log, &r.Log, redisReady)
	if err == nil {
		r.Process = p
	}
	return err
}

// Restart is kill -9, then Start.
func (r *Redis) Restart() error {
	r.Kill()
	return r.Start()
}

// Close kills the server and frees its port.
func (r *Redis) Close() {
	r.Kill()
	r.port.Release()
}
