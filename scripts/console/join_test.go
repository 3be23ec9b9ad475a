package console

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

// saved defines the browser's stored credentials.
const saved = `const saved = await (await import(new URL("console/vault.js", location.href))).credentials();`

func (c *clinic) membersNamed(label string) []wire.Member {
	c.t.Helper()
	members := rigtest.Must(c.Admin.Members(c.t.Context()))(c.t)
	return slices.DeleteFunc(members, func(m wire.Member) bool { return m.Label != label })
}

// spent has a stranger use an invite, and returns its link.
func (c *clinic) spent(invite string, err error) string {
	c.t.Helper()
	link := c.link(invite, err)
	secret := rigtest.Must(wire.ParseInvite(link))(c.t).Secret
	rigtest.Must(c.Admin.Join(c.t.Context(), wire.Join{Secret: secret, Token: rand.Text(), PublicKey: c.membersNamed("Your surgeon")[0].PublicKey}))(c.t)
	return link
}

func TestAnInviteEnrolsOneBrowserOnAClickWithAKeyThatCannotBeRead(t *testing.T) {
	c := newClinic(t)
	link := c.link(c.AuthorInvite("Your physio", patientID))
	b := newTab(t)
	b.open(c.url + "/")
	b.see("This browser is not enrolled")
	b.inspect("signed-out")
	b.open(link)
	b.see("You have been invited")
	b.inspect("join")
	if len(c.membersNamed("Your physio")) != 0 {
		t.Fatal("opening the link used it up")
	}

	b.click("Enrol this browser")
	b.seeIn("h1", "Worklist")
	if address := eval[string](b, `return location.href`); address != c.url+"/#/" {
		t.Errorf("the address is %s", address)
	}
	for _, entry := range rigtest.Must(act(b, chromedp.NavigationEntries()))(t).Entries {
		if strings.Contains(entry.URL, "/join") {
			t.Error("the invite is still in the tab's history")
		}
	}
	if got := eval[string](b, saved+`return crypto.subtle.exportKey("pkcs8", saved[0].key).then(() => "exported", (e) => saved[0].key.algorithm.name + " " + e.name)`); got != "Ed25519 InvalidAccessError" {
		t.Errorf("exporting the key: %s", got)
	}

	b.open(link)
	b.click("Enrol this browser")
	b.seeIn("h1", "Worklist")
	other := newTab(t)
	other.open(link)
	other.see("Already used", "someone else has the access")
	other.inspect("join-used")
	// Also where the only place for it is taken, and for a device's.
	for _, used := range []string{c.spent(c.AuthorInvite("Your nurse", patientID)), c.spent(c.DeviceInvite("Kitchen speaker", patientID, false))} {
		b.open(used)
		b.seeIn("h1", "Already used")
		b.lacks("has not been used")
	}
	c.wantNoRefusals(patientID)
	if n := len(c.membersNamed("Your physio")); n != 1 {
		t.Errorf("one invite made %d members", n)
	}

	b.click("This browser")
	b.see("Author: publishes for 1 patient")
	b.inspect("account")
	b.click("Sign out")
	b.click("Delete my keys and sign out")
	b.see("This browser is not enrolled")
	if n := eval[int](b, saved+`return saved.length`); n != 0 {
		t.Errorf("%d credentials outlived signing out", n)
	}
}

func TestAJoinWhoseAnswerIsLostCanBeRepeated(t *testing.T) {
	c := newClinic(t)
	c.meddle(func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
		if r.URL.Path == "/v1/join" {
			relay.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		relay.ServeHTTP(w, r)
	})
	link := c.link(c.AuthorInvite("Your physio", patientID))
	b := newTab(t)
	b.open(link)
	b.click("Enrol this browser")
	b.see("Could not join", "did not answer")
	c.meddle(nil)
	b.open(link)
	b.click("Enrol this browser")
	b.seeIn("h1", "Worklist")
}

func TestAnInviteThatThisBrowserCannotUseStaysUnused(t *testing.T) {
	c := newClinic(t)
	device := c.link(c.DeviceInvite("Kitchen speaker", patientID, false))
	b := newTab(t)
	b.open(device)
	b.see("This invite is for a patient’s device", `unsay join "`+device+`"`)
	b.inspect("join-device")
	secret := rigtest.Must(wire.ParseInvite(device))(t).Secret
	rigtest.Must(c.Admin.Join(t.Context(), wire.Join{Secret: secret, Token: strings.Repeat("t", 32)}))(t)

	author := c.link(c.AuthorInvite("Your physio", patientID))
	b.open(strings.Replace(author, "127.0.0.1", insecureHost, 1))
	b.see("This address is not secure")
	b.inspect("join-insecure")
	b.beforeLoad(`if (crypto.subtle) crypto.subtle.generateKey = () => Promise.reject(new DOMException("", "NotSupportedError"))`)
	b.open(author)
	b.see("This browser cannot sign instructions")
	b.lacks("Enrol this browser")

	physio := c.enrol(author)
	physio.open(c.link(c.AuthorInvite("Your nurse", patientID)))
	physio.see("already enrolled", "Your physio, an author")
	physio.inspect("join-again")
	if len(c.membersNamed("Your nurse")) != 0 {
		t.Error("a second author displaced the first unasked")
	}
	physio.click("Use this invite anyway")
	physio.seeIn("h1", "Worklist")
	physio.click("This browser")
	physio.see("Your nurse")
	physio.lacks("Your physio")
	c.wantNoRefusals(patientID)
}

func TestABrowserThatCannotStoreAKeySaysSoBeforeTheInviteIsSpent(t *testing.T) {
	c := newClinic(t)
	link := c.link(c.AuthorInvite("Your physio", patientID))
	b := newTab(t)
	for _, fault := range []string{
		`{ const all = IDBObjectStore.prototype.put; IDBObjectStore.prototype.put = function (record) { return all.call(this, { ...record, key: null }) } }`,
		`IDBObjectStore.prototype.put = () => { throw new DOMException("could not be cloned", "DataCloneError") }`,
		`IDBFactory.prototype.open = () => { throw new DOMException("access is denied", "SecurityError") }`,
	} {
		b.beforeLoad(fault)
		b.open(link)
		b.see("This browser cannot store your key", "an invite will still work")
		b.lacks("Enrol this browser", "cloned", "denied")
	}
	b.inspect("join-unstorable")
	c.enrol(link)
}

func TestSafariIsWarnedOfItsSevenDaysAndShownTheWayBack(t *testing.T) {
	const warning = "Safari deletes your key after seven days"
	c := newClinic(t)
	b := newTab(t)
	b.beforeLoad(`Object.defineProperty(navigator, "vendor", { value: "Apple Computer, Inc." });
		StorageManager.prototype.persist = async () => { sessionStorage.asked = 1; return !!sessionStorage.willing };
		StorageManager.prototype.persisted = async () => !!sessionStorage.willing`)
	b.open(c.link(c.AuthorInvite("Your physio", patientID)))
	b.see(warning)
	b.inspect("join-safari")
	b.click("Enrol this browser")
	b.until("a request for lasting storage", `return !!sessionStorage.asked`)
	b.click("This browser")
	b.see(warning)
	b.click("Ask it to keep my key")
	b.see("It declined")
	b.inspect("account-safari")
	eval[int](b, `return sessionStorage.willing = 1`)
	b.click("Ask it to keep my key")
	b.see("has agreed to keep your key")

	eval[bool](b, `return new Promise((done) => indexedDB.deleteDatabase("unsay " + location.pathname).onsuccess = () => done(true))`)
	b.visit("")
	b.see("Was it enrolled before?", "Invite again")
	admin := c.admin()
	admin.click("People and devices")
	admin.click("Your physio")
	admin.click("Invite again")
	admin.fill("Their name", "Priya Specimen")
	admin.click("Make the invite")
	admin.see("Copy link")
	b.fill("Or paste an invite link", " <"+admin.value("Invite link")+">")
	b.click("Open the invite")
	b.see("This invite is for Priya Specimen (Your physio)")
	b.click("Enrol this browser")
	b.click("Patients")
	b.see(rig.PatientName)
}
