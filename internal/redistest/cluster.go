package redistest

import (
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/unsay/unsay/internal/testbed"
)

const clusterSlots = 16384

// Cluster is a Redis Cluster of three masters.
type Cluster struct {
	URL     string // for --redis; it names the first master alone
	Masters []*Redis
}

// LaunchCluster returns once every slot is served, with its files under dir.
func LaunchCluster(dir string) (_ *Cluster, err error) {
	const masters = 3
	c := &Cluster{}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	for i := range masters {
		master, err := Launch(Config{Dir: filepath.Join(dir, strconv.Itoa(i)), Settings: replicating + "cluster-enabled yes"})
		if err != nil {
			return nil, err
		}
		c.Masters = append(c.Masters, master)
		err = errors.Join(
			master.Do("CLUSTER", "SET-CONFIG-EPOCH", i+1).Err(),
			master.Do("CLUSTER", "ADDSLOTSRANGE", i*clusterSlots/masters, (i+1)*clusterSlots/masters-1).Err())
		for _, other := range c.Masters[:i] {
			err = errors.Join(err, master.Do("CLUSTER", "MEET", "127.0.0.1", other.Port).Err())
		}
		if err != nil {
			return nil, err
		}
	}
	c.URL = "redis+cluster://" + c.Masters[0].Addr
	return c, testbed.Until("the cluster to form", func() bool {
		for _, master := range c.Masters {
			if info, _ := master.Do("CLUSTER", "INFO").Text(); !strings.Contains(info, "cluster_state:ok") {
				return false
			}
		}
		return true
	})
}

// Close ends the cluster.
func (c *Cluster) Close() {
	for _, master := range c.Masters {
		master.Close()
	}
}
