package store

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// A member's id is the start of their token's HMAC, so one read authenticates.
const memberIDLength = 16

// memberScript is a script so that it shares a round trip when every device reconnects at once.
var memberScript = &backend.Script{Name: "member", Source: "return redis.call('HGET', KEYS[1], ARGV[1])"}

// Member is an enrolled admin, author or device.
type Member struct {
	ID        string     `json:"id"`
	Role      wire.Role  `json:"role"`
	Label     string     `json:"label"`
	Name      string     `json:"name,omitempty"` // for staff to see, and never a device
	InvitedBy string     `json:"invitedBy,omitempty"`
	Owner     string     `json:"owner,omitempty"`   // the admin whose own author this is
	Patient   string     `json:"patient,omitempty"` // a device's
	Internal  bool       `json:"internal,omitempty"`
	PublicKey record.Key `json:"publicKey,omitempty"`
	JoinedAt  time.Time  `json:"joinedAt"`
	RevokedAt time.Time  `json:"revokedAt,omitzero"`
	TokenHash string     `json:"tokenHash,omitempty"`
	// A device's. Has says whether it supports a feature. The profile that counts is
	// the one from Devices or AllDevices: see PutProfile.
	For wire.For `json:"for,omitempty"`
	wire.Profile
	// Replaces has the ids, with spaces between, of earlier memberships of its home that TakeOver has yet to end.
	Replaces string `json:"replaces,omitempty"`
	// Unreadable means that the directory's record is damaged: see MemberToList.
	Unreadable bool `json:"-"`
}

// Revoked reports whether the membership has ended.
func (m Member) Revoked() bool { return !m.RevokedAt.IsZero() }

// Who tells m from other members.
func (m Member) Who() wire.Who { return wire.Who{Role: m.Role, Label: m.Label, Name: m.Name} }

// SeesInternal reports whether m may read notes for the assistant.
func (m Member) SeesInternal() bool { return m.Role != wire.Device || m.Internal }

// TokenHash returns what the store keeps of a bearer token.
func (s *Store) TokenHash(token string) string { return s.keys.Name("token", token) }

// Authenticate returns the live member that a token belongs to, or
// ErrUnknownToken, or ErrRevoked with the member.
func (s *Store) Authenticate(ctx context.Context, token string) (Member, error) {
	hash := s.TokenHash(token)
	m, err := s.Member(ctx, hash[:memberIDLength])
	switch {
	case err != nil && !errors.Is(err, ErrNotFound):
		return Member{}, err
	case subtle.ConstantTimeCompare([]byte(m.TokenHash), []byte(hash)) != 1:
		return Member{}, ErrUnknownToken
	case m.Revoked():
		return m, ErrRevoked
	}
	return m, nil
}

// Member returns a member, revoked or not, or ErrNotFound.
func (s *Store) Member(ctx context.Context, id string) (Member, error) {
	reply, err := s.backend.Read(ctx, memberScript, []string{MembersKey}, id)
	if err != nil {
		return Member{}, fmt.Errorf("read a member: %w", err)
	}
	sealed, found := reply.(string)
	if !found {
		return Member{}, ErrNotFound
	}
	var m Member
	err = s.openJSON(MembersKey, id, sealed, &m)
	return m, err
}

// members passes over ids that it does not know.
func (s *Store) members(ctx context.Context, ids ...string) ([]Member, error) {
	sealed, err := s.get(ctx, MembersKey, ids...)
	var members []Member
	for i := range sealed {
		if sealed[i] == "" {
			continue
		}
		var m Member
		if s.openJSON(MembersKey, ids[i], sealed[i], &m) != nil {
			if m, err = s.MemberToList(ctx, ids[i]); err != nil {
				return nil, err
			}
		}
		members = append(members, m)
	}
	return members, err
}

// Members returns a page of all members for an admin, and of their patients'
// devices for an author, with the token of the next page if there is one.
func (s *Store) Members(ctx context.Context, reader Member, page string) (members []Member, next string, err error) {
	var ids []string
	if reader.Role == wire.Admin {
		if page != "" && !isHex(page, memberIDLength) {
			return nil, "", ErrBadPage
		}
		if ids, err = s.listAfter(ctx, rosterKey, page); err != nil {
			return nil, "", fmt.Errorf("list members: %w", err)
		}
		ids, next = cutPage(ids)
	} else {
		var patients []wire.Patient
		if patients, next, err = s.Patients(ctx, reader, page); err != nil {
			return nil, "", err
		}
		lists := make([]*redis.StringSliceCmd, len(patients))
		err = s.pipeline(ctx, func(pipe redis.Pipeliner) {
			for i, patient := range patients {
				lists[i] = pipe.HKeys(ctx, s.space(patient.ID).devices())
			}
		})
		if err != nil && !IsDamage(err) {
			return nil, "", err
		}
		for _, list := range lists {
			if err := list.Err(); err != nil && !IsDamage(err) {
				return nil, "", err
			}
			ids = append(ids, list.Val()...)
		}
	}
	members, err = s.members(ctx, ids...)
	sortMembers(members)
	return members, next, err
}

func sortMembers(members []Member) {
	slices.SortFunc(members, func(a, b Member) int {
		return cmp.Or(a.JoinedAt.Compare(b.JoinedAt), cmp.Compare(a.ID, b.ID))
	})
}

// Describe returns members as the API shows them, with the patients granted.
func (s *Store) Describe(ctx context.Context, members ...Member) ([]wire.Member, error) {
	grants := make([]*redis.MapStringStringCmd, len(members))
	err := s.pipeline(ctx, func(pipe redis.Pipeliner) {
		for i, m := range members {
			grants[i] = pipe.HGetAll(ctx, grantsKey(m.ID))
		}
	})
	if err != nil {
		return nil, err
	}
	out := make([]wire.Member, len(members))
	for i, m := range members {
		patients := []string{}
		for name, sealed := range grants[i].Val() {
			switch id, err := s.openGrant(ctx, m.ID, name, sealed); {
			case err != nil:
				return nil, err
			case id == "":
				m.Unreadable = true
			default:
				patients = append(patients, id)
			}
		}
		slices.Sort(patients)
		out[i] = m.describe(patients)
	}
	return out, nil
}

// Devices returns a patient's live devices, oldest first.
func (s *Store) Devices(ctx context.Context, patient string) ([]Member, error) {
	devices, err := s.AllDevices(ctx, patient)
	return slices.DeleteFunc(devices, Member.Revoked), err
}

// AllDevices is Devices with the revoked ones too, whose receipts still say who was told what.
func (s *Store) AllDevices(ctx context.Context, patient string) ([]Member, error) {
	key := s.space(patient).devices()
	stored, err := s.getAll(ctx, key)
	if err != nil {
		return nil, err
	}
	var devices []Member
	for id, sealed := range stored {
		var m Member
		if err := s.openJSON(key, id, sealed, &m); err != nil {
			return nil, err
		}
		devices = append(devices, m)
	}
	sortMembers(devices)
	return devices, nil
}
