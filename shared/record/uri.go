package record

import (
	"errors"
	"strconv"
	"strings"
)

const (
	spokenScheme   = "care://"
	internalScheme = "care-internal://"
)

// URI names a topic, or one version of it, as an MCP resource.
type URI struct {
	Patient  string
	Topic    string
	Audience Audience
	Version  Version // zero names whichever version is current
}

func (u URI) String() string {
	s := spokenScheme
	if u.Audience == Assistant {
		s = internalScheme
	}
	s += u.Patient + "/" + u.Topic
	if u.Version != 0 {
		s += "/v" + strconv.Itoa(int(u.Version))
	}
	return s
}

var errURI = errors.New("not a care://{patient}/{topic} URI")

// ParseURI accepts exactly what String produces. Other spellings are refused,
// because a subscription under one would never be matched by a notification.
func ParseURI(s string) (URI, error) {
	u := URI{Audience: User}
	path, ok := strings.CutPrefix(s, spokenScheme)
	if !ok {
		u.Audience, path = Assistant, strings.TrimPrefix(s, internalScheme)
	}
	var version string
	u.Patient, path, _ = strings.Cut(path, "/")
	u.Topic, version, _ = strings.Cut(path, "/v")
	if n, err := strconv.ParseUint(version, 10, 31); err == nil {
		u.Version = Version(n)
	}
	if !ValidID(u.Patient) || !ValidID(u.Topic) || u.String() != s {
		return URI{}, errURI
	}
	return u, nil
}
