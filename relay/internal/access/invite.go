// Package access decides who gets in: invites, bearer tokens and rate limits.
// What a member may then reach is kept with the patient, in package store.
package access

import (
	"cmp"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unsay/unsay/relay/internal/store/seal"
	"github.com/unsay/unsay/shared/wire"
)

// How long an invite lasts.
const (
	DefaultLifetime = 3 * 24 * time.Hour
	MaxLifetime     = 30 * 24 * time.Hour
)

const (
	inviteSlot   = "invite"
	inviteFormat = "1"
	// forFormat has For after the role. A relay that does not know it refuses the
	// invite, and so never takes a carer's device for the patient's.
	forFormat = "2"
	// personFormat has two more lines, Own and Name. A relay that does not know it refuses
	// the invite, and so never makes an author who would outlast their admin.
	personFormat = "3"
	// maxSecretLength leaves room for the relay's address in the largest QR code.
	maxSecretLength = 2000
)

// Why an invite cannot be made or read.
var (
	ErrInviteTooLong = errors.New("the invite names too many patients")
	ErrInvalidInvite = errors.New("not an invite that this relay's key made")
)

// Invite is what an invite's secret holds. It is sealed into the link, so the key
// alone can make one; the store only lists it, and records that it is used or cancelled.
type Invite struct {
	ID        string
	Role      wire.Role
	Label     string
	Name      string
	Own       bool // the author is the inviter
	Patients  []string
	Internal  bool
	For       wire.For
	Inviter   string // empty if the key's holder made it
	ExpiresAt time.Time
}

// NewInviteID returns an id that no other invite has.
func NewInviteID() string { return rand.Text()[:20] }

// Secret seals the invite, with a new id if it has none. Lines are shorter than JSON,
// and a short link makes a QR code that a cheap camera can read.
func (i Invite) Secret(keys *seal.Keyring) (string, error) {
	format, role := inviteFormat, string(i.Role)
	if i.For != "" {
		format, role = forFormat, role+" "+string(i.For)
	}
	var person []string
	if i.Own || i.Name != "" {
		format, person = personFormat, []string{strconv.FormatBool(i.Own)[:1], i.Name}
	}
	secret := keys.Seal(inviteSlot, []byte(strings.Join(append([]string{
		format, cmp.Or(i.ID, NewInviteID()), role, strconv.FormatBool(i.Internal)[:1], i.Inviter,
		strconv.FormatInt(i.ExpiresAt.Unix(), 36), strings.Join(i.Patients, " "), i.Label,
	}, person...), "\n")))
	if len(secret) > maxSecretLength {
		return "", ErrInviteTooLong
	}
	return secret, nil
}

// OpenInvite reads a secret. It does not say whether the invite can still be used.
func OpenInvite(keys *seal.Keyring, secret string) (Invite, error) {
	// Whoever holds a key can make an admin's invite, so a rotation has to end that.
	if len(secret) > maxSecretLength || keys.Retired(secret) {
		return Invite{}, ErrInvalidInvite
	}
	plain, err := keys.Open(inviteSlot, secret)
	lines := strings.SplitN(string(plain), "\n", 8)
	if err != nil || len(lines) != 8 || !slices.Contains([]string{inviteFormat, forFormat, personFormat}, lines[0]) {
		return Invite{}, ErrInvalidInvite
	}
	label, own, name := lines[7], "", ""
	if lines[0] == personFormat {
		label, name, _ = strings.Cut(label, "\n")
		own, name, _ = strings.Cut(name, "\n")
	}
	expiry, err := strconv.ParseInt(lines[5], 36, 64)
	if err != nil {
		return Invite{}, ErrInvalidInvite
	}
	role, whose, _ := strings.Cut(lines[2], " ")
	return Invite{
		ID: lines[1], Role: wire.Role(role), For: wire.For(whose), Internal: lines[3] == "t", Inviter: lines[4],
		ExpiresAt: time.Unix(expiry, 0).UTC(), Patients: strings.Fields(lines[6]), Label: label, Name: name, Own: own == "t",
	}, nil
}

// Expiry returns when an invite made now should expire, in the whole seconds that a secret holds.
func Expiry(lifetime time.Duration) time.Time {
	return time.Now().UTC().Add(lifetime + time.Second - 1).Truncate(time.Second)
}
