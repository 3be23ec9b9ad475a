package wire

import (
	"errors"
	"net/url"
	"strings"
)

const (
	invitePath      = "/join"
	maxInviteLength = 4096
)

// Invite admits one member. The secret travels in the URL's fragment, which
// browsers send to no server and proxies never log.
type Invite struct {
	Relay  string // base URL, with no trailing slash
	Secret string
}

// URL returns the link that is handed to the new member.
func (i Invite) URL() string {
	return strings.TrimRight(i.Relay, "/") + invitePath + "#" + i.Secret
}

// The error never quotes the input, which may hold the secret.
var errInvite = errors.New("that is not a whole invite: paste the full link, which looks like https://relay.example/join#SECRET, in quotes")

// ParseInvite reads an invite link, allowing for the quotes, brackets and white
// space that come with pasting.
func ParseInvite(link string) (Invite, error) {
	if len(link) > maxInviteLength {
		return Invite{}, errInvite
	}
	u, err := url.Parse(strings.Trim(strings.Join(strings.Fields(link), ""), `"'<>“”‘’`))
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.User != nil || u.Fragment == "" {
		return Invite{}, errInvite
	}
	base, ok := strings.CutSuffix(u.EscapedPath(), invitePath)
	if !ok {
		return Invite{}, errInvite
	}
	relay := url.URL{Scheme: u.Scheme, Host: u.Host}
	return Invite{Relay: relay.String() + strings.TrimRight(base, "/"), Secret: u.EscapedFragment()}, nil
}
