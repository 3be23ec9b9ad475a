package console

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// everyPage has an address for each route in main.js. Other tests inspect the states that a page can get into.
var everyPage = []string{
	"join", "#/verify/ada", "#/", "#/patients", "#/find", "#/protocols", "#/account", "#/audit", "#/people",
	"#/patients/ada", "#/patients/ada/people", "#/patients/ada/callbacks", "#/patients/ada/print", "#/patients/ada/admit", "#/patients/ada/new",
	"#/patients/ada/topics/weight_bearing", "#/patients/ada/topics/weight_bearing/edit",
}

func TestEveryRouteIsInTheAccessibilityCheck(t *testing.T) {
	source, err := os.ReadFile("../../relay/internal/console/web/main.js")
	table := regexp.MustCompile(`(?s)const routes = \[\n(.*?)\n\];`).FindSubmatch(source)
	if table == nil {
		t.Fatalf("found no routes in main.js (%v)", err)
	}
	unclaimed := slices.Clone(everyPage)
	for line := range strings.Lines(string(table[1])) {
		route := regexp.MustCompile(`^\s*\[/(.+)/, "`).FindStringSubmatch(line)
		if route == nil {
			t.Fatalf("cannot read this route: %s", line)
		}
		// As in main.js, an address belongs to the first route that matches it.
		before := len(unclaimed)
		if unclaimed = slices.DeleteFunc(unclaimed, regexp.MustCompile(route[1]).MatchString); len(unclaimed) == before {
			t.Errorf("add to everyPage an address for %s", strings.TrimSpace(line))
		}
	}
}

func TestEveryPagePassesTheAccessibilityCheck(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	b := c.admin()
	b.open(c.link(c.AuthorInvite("Your physio", patientID)))
	b.click("Enrol this browser")
	b.seeIn("h1", "Worklist")
	for i, address := range everyPage {
		eval[bool](b, `history.pushState(null, "", args[0]); return dispatchEvent(new Event("hashchange"))`, c.url+"/"+address)
		b.lose("Loading…")
		b.lacks("Page not found", "Could not load this page")
		b.inspect(fmt.Sprint("route-", i))
	}
}
