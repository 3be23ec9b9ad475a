package console

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

// insecureHost leads to loopback, but is not a name that browsers trust without TLS.
const insecureHost = "relay.test"

// chromium is one browser for all tests. The first to need it starts it.
var chromium struct {
	once    sync.Once
	ctx     context.Context
	stop    func()
	axe     string
	missing error
	err     error
}

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "3") // the tests mostly wait; -parallel still overrides this
	code := m.Run()
	if chromium.stop != nil {
		chromium.stop()
	}
	os.Exit(code)
}

func findChromium() (string, error) {
	for _, name := range []string{cmp.Or(os.Getenv("UNSAY_CHROMIUM"), "chromium"), "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("found no Chromium: install it, or name it in UNSAY_CHROMIUM")
}

func startChromium() {
	path, err := findChromium()
	if err != nil {
		chromium.missing = err
		return
	}
	axe, err := os.ReadFile("node_modules/axe-core/axe.min.js")
	if err != nil {
		chromium.missing = fmt.Errorf("run npm ci in scripts/console: %w", err)
		return
	}
	chromium.axe = string(axe)
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(rig.Patience),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("no-proxy-server", true),
		// Each of these starts a process for every window, which no test uses.
		chromedp.Flag("disable-features", "Translate,InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess"),
		chromedp.Flag("host-resolver-rules", "MAP "+insecureHost+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 { // Chromium has no sandbox for root
		options = append(options, chromedp.NoSandbox)
	}
	allocator, free := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ := chromedp.NewContext(allocator)
	chromium.ctx, chromium.stop = ctx, func() { _ = chromedp.Cancel(ctx); free() }
	chromium.err = chromedp.Do(ctx)
}

// needChromium also makes the test parallel.
func needChromium(t *testing.T) {
	t.Helper()
	t.Parallel()
	chromium.once.Do(startChromium)
	if chromium.missing != nil {
		rigtest.Missing(t, chromium.missing)
	}
	rigtest.Check(t, chromium.err)
}
