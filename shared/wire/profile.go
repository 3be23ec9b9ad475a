package wire

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// Feature is something that a device can read or do, and the first release could not.
type Feature string

// The features. That of a claim has the claim's name.
const (
	FeatureTitle      Feature = "title"
	FeatureAlso       Feature = "also"
	FeatureTell       Feature = "tell"
	FeatureStages     Feature = "stages"
	FeatureReplacedBy Feature = "replacedBy"
	FeatureTellings   Feature = "tellings"        // it sends and takes a Ledger
	FeatureNeeds      Feature = "needs"           // it ignores an unknown claim unless needs lists it
	FeatureEd25519    Feature = "alg-ed25519"     // alg may be Ed25519
	FeatureMediaType  Feature = "typ-application" // typ may start with application/
)

// Headers, since the first release refuses a property that it does not know.
const (
	featuresHeader = "Unsay-Features"
	homeHeader     = "Unsay-Home"
	maxFeatures    = 64
)

var profileWord = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// Features is a set of them: the names in order, with commas between.
type Features string

// FeaturesOf makes a set. It passes over a malformed name, which is no reason to
// keep corrections from a device.
func FeaturesOf(all ...Feature) Features {
	var names []string
	for _, f := range all {
		if len(names) < maxFeatures && profileWord.MatchString(string(f)) {
			names = append(names, string(f))
		}
	}
	slices.Sort(names)
	return Features(strings.Join(slices.Compact(names), ","))
}

func (s Features) list() (all []Feature) {
	for name := range strings.SplitSeq(string(s), ",") {
		all = append(all, Feature(strings.TrimSpace(name)))
	}
	return all
}

// Has reports whether f is in the set.
func (s Features) Has(f Feature) bool { return strings.Contains(","+string(s)+",", ","+string(f)+",") }

// Common returns the features that are in both sets.
func (s Features) Common(other Features) Features {
	return FeaturesOf(slices.DeleteFunc(s.list(), func(f Feature) bool { return !other.Has(f) })...)
}

// Profile is what a device says of itself when it joins and on every connect.
// The first release says nothing.
type Profile struct {
	Features Features `json:"features,omitempty"`
	// Home is an opaque id of the folder that the device keeps its state in. It is
	// the same for every membership that the folder, or a copy of it, has had.
	Home string `json:"home,omitempty"`
}

// Has reports whether the device supports f.
func (p Profile) Has(f Feature) bool { return p.Features.Has(f) }

// AddTo puts p in a request's headers.
func (p Profile) AddTo(h http.Header) {
	if p.Features != "" {
		h.Set(featuresHeader, string(p.Features))
	}
	if p.Home != "" {
		h.Set(homeHeader, p.Home)
	}
}

// ProfileOf reads a request's headers, and adds more features to theirs.
func ProfileOf(h http.Header, more ...Feature) Profile {
	sent := Features(strings.Join(h.Values(featuresHeader), ","))
	return Profile{FeaturesOf(append(sent.list(), more...)...), profileWord.FindString(h.Get(homeHeader))}
}
