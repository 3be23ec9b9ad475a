package rig

import (
	"github.com/unsay/unsay/internal/redistest"
	"github.com/unsay/unsay/internal/testbed"
)

// Processes, links and Redis are shared with the relay's own tests. They are
// named here too, so that a script needs one import.
type (
	Log         = testbed.Log
	Output      = testbed.Output
	Port        = testbed.Port
	Process     = testbed.Process
	Proxy       = testbed.Proxy
	Redis       = redistest.Redis
	RedisConfig = redistest.Config
	Sentinel    = redistest.Sentinel
	Cluster     = redistest.Cluster
)

// Patience bounds every wait.
const Patience = testbed.Patience

// See testbed and redistest.
var (
	Environ       = testbed.Environ
	ReservePort   = testbed.ReservePort
	Run           = testbed.Run
	Start         = testbed.Start
	StartProxy    = testbed.StartProxy
	Until         = testbed.Until
	ErrNoRedis    = redistest.ErrNoRedis
	StartRedis    = redistest.Launch
	StartReplica  = redistest.LaunchReplica
	StartSentinel = redistest.LaunchSentinel
	StartCluster  = redistest.LaunchCluster
)
