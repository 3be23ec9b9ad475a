package ledger

import (
	"slices"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/shared/wire"
)

// Device is what decides whose tellings a device shares.
type Device struct {
	ID      string
	Home    string // empty if it has only run a released plugin
	For     wire.For
	Revoked bool
}

// Household is all of a patient's devices, revoked ones too.
type Household []Device

// Source is who told whom. With no Device, it is the care team on the telephone.
type Source struct {
	Device   string `json:"device,omitempty"`
	Listener string `json:"listener"`
}

func (h Household) device(id string) (Device, bool) {
	if i := slices.IndexFunc(h, func(d Device) bool { return d.ID == id }); i >= 0 {
		return h[i], true
	}
	return Device{}, false
}

// SameHome reports whether the member with this id is d, or another membership of d's home.
func (h Household) SameHome(id string, d Device) bool {
	other, _ := h.device(id)
	return id == d.ID || d.Home != "" && other.Home == d.Home
}

// Reaches reports whether what came from s is in the ledger of d's listener.
func (h Household) Reaches(s Source, d Device, listener string) bool {
	from, _ := h.device(s.Device)
	switch {
	case listener != s.Listener:
		return false
	case s.Device == "":
		return d.For != wire.ForCarer
	}
	return h.SameHome(s.Device, d) || listener == telling.DefaultListener && d.For == wire.ForPatient && from.For == wire.ForPatient
}

// ToPatient reports whether a device's words from s count as telling the patient.
func (h Household) ToPatient(s Source) bool {
	from, known := h.device(s.Device)
	return known && (from.For == "" || from.For == wire.ForPatient && s.Listener == telling.DefaultListener)
}

// Stranded reports whether the home that gave t will never take it back.
func (h Household) Stranded(t Telling) bool {
	return t.Call || t.Forgotten || !slices.ContainsFunc(h, func(d Device) bool { return !d.Revoked && h.SameHome(t.Device, d) })
}
