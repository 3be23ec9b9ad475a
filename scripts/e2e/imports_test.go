package e2e

import (
	"os/exec"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

func TestPluginAndRelayNeverImportEachOther(t *testing.T) {
	t.Parallel()
	const module = "github.com/unsay/unsay/"
	rigtest.Must(rig.PluginBinary.Path())(t) // so that a change to the sources runs this again
	for part, banned := range map[string][]string{
		"plugin": {module + "relay", "github.com/redis/", "github.com/alicebob/"},
		"relay":  {module + "plugin", "github.com/mark3labs/"},
		"shared": {module + "plugin", module + "relay"},
	} {
		cmd := exec.Command("go", "list", "-deps", "-test", "./"+part+"/...")
		cmd.Dir = rigtest.Must(rig.Root())(t)
		imports := rigtest.Must(rig.Run(cmd))(t).Stdout
		wantInOrder(t, imports, module+part)
		wantAbsent(t, imports, banned...)
	}
}
