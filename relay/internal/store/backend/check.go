package backend

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
)

// check refuses or warns about each master's settings, where they can be read.
func (r *Redis) check(ctx context.Context, log *slog.Logger) error {
	driverLog.Store(log)
	_, isCluster := r.client.(*redis.ClusterClient)
	if err := r.client.Ping(ctx).Err(); err != nil && !CannotSave(err) {
		if redis.IsAuthError(err) {
			return errors.New("cannot log in to Redis: check the user name and password in the URL")
		}
		if errors.Is(err, redis.Nil) { // a Sentinel's answer for a name it does not watch
			return errors.New("the Sentinel knows no master of that name: check master_name in the URL")
		}
		return fmt.Errorf("cannot reach Redis: %w; check that it is running, and the URL's address and TLS settings", err)
	}
	return r.eachMaster(ctx, func(client *redis.Client) error {
		log := log.With("redis", client.Options().Addr)
		// Hosted services often hide CONFIG but leave INFO.
		info := client.InfoMap(ctx)
		setting := func(name string) string { return client.ConfigGet(ctx, name).Val()[name] }

		if info.Item("Cluster", "cluster_enabled") == "1" && !isCluster {
			return errors.New("this Redis is part of a Cluster: start the URL with redis+cluster://")
		}
		if info.Val()["Sentinel"] != nil {
			return errors.New("this is a Sentinel: use redis+sentinel://HOST:PORT/?master_name=NAME")
		}
		if isReplica(ctx, client) {
			return ErrReplica
		}
		if err := client.Eval(ctx, "#!lua flags=no-writes\nreturn 1", nil).Err(); err != nil {
			return fmt.Errorf("this Redis cannot run the relay's scripts (%w): use Redis 7 or later, or Valkey, and allow EVAL", err)
		}

		policy := setting("maxmemory-policy")
		if policy == "" {
			policy = info.Item("Memory", "maxmemory_policy")
		}
		if policy == "" {
			log.Warn("cannot read Redis's eviction policy; make sure that maxmemory-policy is noeviction")
		} else if policy != "noeviction" && !strings.HasPrefix(policy, "volatile-") { // which evict only keys that expire
			return fmt.Errorf("this Redis may evict care plans (maxmemory-policy is %s): set maxmemory-policy to noeviction", policy)
		}

		switch fsync := setting("appendfsync"); {
		case setting("appendonly") == "no" || info.Item("Persistence", "aof_enabled") == "0":
			log.Warn("Redis has no append-only file, so a crash loses acknowledged writes; set appendonly yes and appendfsync always")
		case fsync == "":
			log.Warn("cannot read Redis's persistence settings; make sure that appendonly is yes and appendfsync is always")
		case fsync != "always":
			log.Warn("a power cut can lose acknowledged writes; set Redis's appendfsync to always", "appendfsync", fsync)
		}

		replicas, err := strconv.Atoi(info.Item("Replication", "connected_slaves"))
		if err == nil && replicas < r.minReplicas {
			log.Warn("Redis has fewer replicas than --min-replicas, so no write will be acknowledged until more connect",
				"replicas", replicas, "minReplicas", r.minReplicas)
		}
		return nil
	})
}

// driverLog takes go-redis's messages, which would otherwise break the JSON on
// stderr. go-redis has one logger for the whole process.
var driverLog atomic.Pointer[slog.Logger]

type driverLogger struct{}

func (driverLogger) Printf(ctx context.Context, format string, args ...any) {
	if log := driverLog.Load(); log != nil {
		log.DebugContext(ctx, "redis client", "detail", fmt.Sprintf(format, args...))
	}
}

func init() { redis.SetLogger(driverLogger{}) }
