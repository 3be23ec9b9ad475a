package e2e

import (
	"regexp"
	"testing"

	"github.com/unsay/unsay/internal/manual"
	"github.com/unsay/unsay/scripts/internal/rig"
)

func TestTheReferenceHasEveryMetric(t *testing.T) {
	t.Parallel()
	pager := rig.StartPager()
	defer pager.Close()
	s := ownScene(t, rig.Legacy, rig.RelayConfig{Env: pager.Env, Flags: []string{"--metrics-listen", "127.0.0.1:0", "--alert", "0s=" + pager.URL}})
	_, page := hostingGet(regexp.MustCompile(`http://\S+?/metrics`).FindString(s.relay.Log.String()))
	var rows [][]string
	for _, metric := range regexp.MustCompile(`# HELP (unsay_\w+) (.*)`).FindAllStringSubmatch(page, -1) {
		rows = append(rows, []string{"`" + metric[1] + "`", manual.Phrase(metric[2])})
	}
	manual.Check(t, "Metrics", []string{"Metric", "Is"}, rows)
}
