package backend

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// maxRedirects bounds how often one call follows a Cluster's slot to another node.
const maxRedirects = 5

// Config says which Redis to use, and how durable a write must be.
type Config struct {
	URL string
	// MinReplicas is how many replicas must hold a write before it is acknowledged.
	MinReplicas int
	// Log takes warnings about the server's settings. Nil discards them.
	Log *slog.Logger
}

// Redis is a single server, a Sentinel group or a Cluster.
type Redis struct {
	client      redis.UniversalClient
	minReplicas int
	nodes       sync.Map // *redis.Client to *node
}

// Open connects, and refuses a Redis that could silently lose data.
func Open(ctx context.Context, config Config) (*Redis, error) {
	if config.MinReplicas < 0 {
		return nil, errors.New("--min-replicas cannot be negative")
	}
	if config.Log == nil {
		config.Log = slog.New(slog.DiscardHandler)
	}
	client, err := newClient(config.URL)
	if err != nil {
		return nil, err
	}
	if cluster, ok := client.(*redis.ClusterClient); ok {
		cluster.OnNewNode(func(node *redis.Client) { node.AddHook(markDialErrors{}) })
	} else {
		client.AddHook(markDialErrors{})
	}
	r := &Redis{client: client, minReplicas: config.MinReplicas}
	if err := r.check(ctx, config.Log); err != nil {
		_ = client.Close()
		return nil, err
	}
	return r, nil
}

// Client implements Backend.
func (r *Redis) Client() redis.UniversalClient { return r.client }

// Close implements Backend.
func (r *Redis) Close() error { return r.client.Close() }

// Query implements Backend.
func (r *Redis) Query(ctx context.Context, queue func(redis.Pipeliner)) error {
	pipe := r.client.Pipeline()
	queue(pipe)
	_, err := pipe.Exec(ctx)
	return err
}

// Subscribe implements Backend.
func (r *Redis) Subscribe(ctx context.Context) *redis.PubSub { return r.client.Subscribe(ctx) }

// Read implements Backend.
func (r *Redis) Read(ctx context.Context, script *Script, keys []string, args ...string) (any, error) {
	reply, err := r.route(ctx, false, script, keys, args)
	if errors.Is(err, ErrOutcomeUnknown) && !isTimeout(err) {
		// Most often a pooled connection to a server that has since restarted.
		reply, err = r.route(ctx, false, script, keys, args)
	}
	if errors.Is(err, ErrOutcomeUnknown) {
		cause := ctx.Err()
		if cause == nil && isTimeout(err) { // the socket's deadline can pass a moment before the context's
			cause = context.DeadlineExceeded
		}
		err = errors.Join(errors.New("no answer from Redis"), cause) // nothing was at stake
	}
	return reply, named(script, err)
}

// Write implements Backend.
func (r *Redis) Write(ctx context.Context, script *Script, keys []string, args ...string) (any, error) {
	reply, err := r.route(ctx, true, script, keys, args)
	return reply, named(script, err)
}

func named(script *Script, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("run %s: %w", script.Name, err)
}

// route follows a Cluster's redirections itself, because WAIT has no key and
// the cluster client would send it to any node.
func (r *Redis) route(ctx context.Context, write bool, script *Script, keys, args []string) (any, error) {
	past := ctx.Value(evenIfFull{}) != nil
	cluster, ok := r.client.(*redis.ClusterClient)
	if !ok {
		return r.node(r.client.(*redis.Client)).do(ctx, write, &Call{Script: script, Keys: keys, Args: args, evenIfFull: past})
	}
	var redirect string
	var asking bool
	for attempt := 0; ; attempt++ {
		client, err := masterFor(ctx, cluster, firstKey(keys), redirect)
		if err != nil {
			return nil, err
		}
		reply, err := r.node(client).do(ctx, write, &Call{Script: script, Keys: keys, Args: args, asking: asking, evenIfFull: past})
		if err == nil {
			return reply, nil
		}
		cluster.ReloadState(ctx)
		if attempt == maxRedirects || errors.Is(err, ErrOutcomeUnknown) {
			return nil, err
		}
		if redirect, asking = redis.IsAskError(err); asking {
			continue
		}
		if redirect, ok = redis.IsMovedError(err); !ok && !redis.IsTryAgainError(err) {
			return nil, err
		}
		select {
		case <-time.After(time.Duration(attempt) * 50 * time.Millisecond):
		case <-ctx.Done():
			return nil, err
		}
	}
}

// masterFor returns the node at addr if the client knows it, else key's owner.
func masterFor(ctx context.Context, cluster *redis.ClusterClient, key, addr string) (*redis.Client, error) {
	if addr != "" {
		found := make(chan *redis.Client, 1)
		_ = cluster.ForEachShard(ctx, func(_ context.Context, client *redis.Client) error {
			if client.Options().Addr == addr {
				select {
				case found <- client:
				default:
				}
			}
			return nil
		})
		if len(found) > 0 {
			return <-found, nil
		}
	}
	return cluster.MasterForKey(ctx, key)
}

func firstKey(keys []string) string {
	if len(keys) == 0 {
		return "unsay"
	}
	return keys[0]
}

func (r *Redis) node(client *redis.Client) *node {
	n, ok := r.nodes.Load(client)
	if !ok {
		n, _ = r.nodes.LoadOrStore(client, newNode(client, r.minReplicas))
	}
	return n.(*node)
}

// Scan implements Backend. visit is called by one goroutine at a time, once for each key.
func (r *Redis) Scan(ctx context.Context, pattern string, visit func(key string) error) error {
	seen := map[string]bool{} // SCAN may repeat a key
	return r.eachMaster(ctx, func(client *redis.Client) error {
		keys := client.Scan(ctx, 0, pattern, 1000).Iterator()
		for key := range keys.Vals(ctx) {
			if !seen[key] {
				seen[key] = true
				if err := visit(key); err != nil {
					return err
				}
			}
		}
		return keys.Err()
	})
}

// eachMaster visits the masters one after another.
func (r *Redis) eachMaster(ctx context.Context, visit func(*redis.Client) error) error {
	cluster, ok := r.client.(*redis.ClusterClient)
	if !ok {
		return visit(r.client.(*redis.Client))
	}
	var mu sync.Mutex
	var failed error
	err := cluster.ForEachMaster(ctx, func(_ context.Context, client *redis.Client) error {
		mu.Lock()
		defer mu.Unlock()
		if failed == nil {
			failed = visit(client)
		}
		return nil
	})
	return errors.Join(err, failed)
}
