package console

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// crowd fills the clinic with patients who each have a device, an author and an instruction.
func (c *clinic) crowd(patients int) {
	t := c.t
	given := strings.Fields("Zoë John Amara Siobhán Wei Mohammed Margaret Łukasz Ines Kwame Elspeth")
	family := strings.Fields("Sample O’Specimen Placeholder Mockford-Testerton Example Dummett Nobody Fakhouri Madeup")
	var author *rig.Author
	for i := range patients {
		id := fmt.Sprintf("mrn_%04d", i)
		patient := wire.Patient{ID: id, Name: given[i%len(given)] + " " + family[i%len(family)] + " (fictional)", Timezone: "Europe/London"}
		if i%7 != 0 {
			patient.Born = time.Date(1935, 1, 5*i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		}
		rigtest.Must(c.Admin.AddPatient(t.Context(), patient))(t)
		if i%50 == 0 {
			author = rigtest.Must(c.NewAuthor("Your physio"))(t)
			name := given[i/50%len(given)] + " " + family[i/50%len(family)]
			rigtest.Must(c.Admin.ChangeMember(t.Context(), wire.MemberChange{Member: author.ID, Action: wire.Rename, Name: name}))(t)
		}
		rigtest.Must(c.Admin.ChangeMember(t.Context(), wire.MemberChange{Member: author.ID, Action: wire.Grant, Patient: id}))(t)
		device := rigtest.Must(c.NewDevice("Kitchen speaker", id, false))(t)
		rigtest.Must(author.Publish(id, weight, partial, rig.StaleAfter(time.Now().AddDate(0, 0, i%20-1))))(t)
		if i%400 == 0 {
			rigtest.Must(device.RequestCallback(t.Context(), id, ""))(t)
		}
	}
}

// photograph writes the page at phone and laptop size, in light and dark colours.
func (b *tab) photograph(path string) {
	b.t.Helper()
	for screen, size := range map[string][2]int64{"phone": {375, 667}, "laptop": {1366, 657}} {
		b.do(chromedp.EmulateViewport(size[0], size[1]))
		for _, colours := range []string{"light", "dark"} {
			command(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: colours}}})
			png := rigtest.Must(act(b, chromedp.FullScreenshot(100)))(b.t)
			rigtest.Check(b.t, os.WriteFile(path+"-"+screen+"-"+colours+".png", png, 0o600))
		}
	}
}

// TestGallery writes screenshots of every route, with 2,000 patients, for a person to look at.
func TestGallery(t *testing.T) {
	dir := os.Getenv("UNSAY_GALLERY")
	if dir == "" {
		t.Skip("set UNSAY_GALLERY to a folder for the screenshots")
	}
	rigtest.Check(t, os.MkdirAll(dir, 0o750))
	c := newClinic(t, "--write-rate", "10000")
	c.crowd(2000)
	c.publish(weight, partial)
	host, _ := c.speaker("Kitchen speaker")
	host.Ask(weight)
	c.publish(weight, full)
	c.publish("steroid", "Take 20 mg each morning.", func(claims *record.Claims) {
		claims.Needs, claims.Stages = []string{record.ClaimStages}, []record.Stage{{From: time.Now().AddDate(0, 0, 7), Text: "Take 10 mg each morning."}}
	})
	invite := c.link(c.AuthorInvite("Your physio", patientID))
	b := c.admin()
	b.visit("patients/" + patientID)
	b.click("Publish from this browser")
	b.fill("Your name", "Nia Mockford")
	b.fill("What the patient calls you", "Your nurse")
	b.click("Become an author")
	b.see("New instruction")

	const ada = "#/patients/" + patientID
	addresses := map[string]string{
		"worklist": "#/", "patients": "#/patients", "find": "#/find", "protocols": "#/protocols", "account": "#/account",
		"people": "#/people", "member": "#/people/" + c.Admin.ID, "audit": "#/audit", "audit-patient": "#/audit/" + patientID,
		"check": "#/verify", "check-patient": "#/verify/" + patientID, "join": strings.TrimPrefix(invite, c.url+"/"),
		"plan": ada, "devices": ada + "/people", "callbacks": "#/patients/mrn_0000/callbacks", "print": ada + "/print", "admit": ada + "/admit",
		"new": ada + "/new", "history": ada + "/topics/" + weight, "edit": ada + "/topics/" + weight + "/edit",
		"confirm": ada + "/topics/steroid/confirm", "withdraw": ada + "/topics/" + weight + "/withdraw", "missing": "#/nowhere",
	}
	source := eval[string](b, `return (await fetch("console/main.js")).text()`)
	unvisited := regexp.MustCompile(`(?m)^  \[/(.+)/, "`).FindAllStringSubmatch(source, -1)
	for name, address := range addresses {
		unvisited = slices.DeleteFunc(unvisited, func(route []string) bool { return regexp.MustCompile(route[1]).MatchString(address) })
		start := time.Now()
		b.open(c.url + "/" + address)
		b.until(name, `return !!doc.querySelector("h1")`)
		t.Logf("%s: drawn in %v, %d px tall", name, time.Since(start).Round(time.Millisecond), eval[int](b, `return doc.documentElement.scrollHeight`))
		b.photograph(filepath.Join(dir, name))
	}
	for _, route := range unvisited {
		t.Errorf("no address is listed for the route %s", route[1])
	}
}
