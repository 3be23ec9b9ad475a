package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/wire"
)

// The fictional patient, and her plan after a hip replacement.
const (
	patientID = "ada"

	weightTopic    = "weight_bearing"
	exercisesTopic = "exercises"
	woundTopic     = "wound_care"

	partialWeight  = "Partial weight-bearing on the operated leg."
	firstExercises = "Do ten heel slides, three times a day."
	woundCare      = "Keep the dressing dry until your next visit."
)

// A ward is a relay in a temporary folder, with a patient, her physio and her plan.
type ward struct {
	dir    string
	relay  *rig.Relay
	clinic *rig.Clinic
	physio *rig.Author
	hosts  []*rig.Host
}

func openWard() (*ward, error) {
	dir, err := os.MkdirTemp("", "unsay-demo-")
	if err != nil {
		return nil, err
	}
	w := &ward{dir: dir}
	if err := w.open(); err != nil {
		return nil, errors.Join(err, w.close())
	}
	return w, nil
}

func (w *ward) open() (err error) {
	if w.relay, err = rig.StartRelay(rig.RelayConfig{Dir: filepath.Join(w.dir, "relay")}); err != nil {
		return err
	}
	if w.clinic, err = w.relay.Clinic(); err != nil {
		return err
	}
	if err = w.clinic.AddPatient(patientID); err != nil {
		return err
	}
	if w.physio, err = w.clinic.NewAuthor("Your physio", patientID); err != nil {
		return err
	}
	for topic, text := range map[string]string{weightTopic: partialWeight, exercisesTopic: firstExercises, woundTopic: woundCare} {
		if _, err := w.physio.Publish(patientID, topic, text); err != nil {
			return err
		}
	}
	return nil
}

// addDevice enrols a device, launches its plugin and waits until it has the plan.
func (w *ward) addDevice(label string, era rig.Era, flags ...string) (*rig.Host, error) {
	invite, err := w.clinic.DeviceInviteFor(label, patientID, wire.ForPatient)
	if err != nil {
		return nil, err
	}
	home := filepath.Join(w.dir, label)
	if err := rig.Join(home, invite); err != nil {
		return nil, err
	}
	host, err := rig.StartHost(rig.HostConfig{Home: home, Era: era, Flags: flags})
	if err != nil {
		return nil, err
	}
	w.hosts = append(w.hosts, host)
	waited := rig.Until("the plugin to reach the relay", func() bool {
		var reply rig.Reply
		reply, err = host.Call("list_topics", nil)
		return err != nil || reply.Confirmed
	})
	return host, errors.Join(err, waited)
}

func (w *ward) close() error {
	var errs []error
	for _, host := range slices.Backward(w.hosts) {
		errs = append(errs, host.Close())
	}
	if w.relay != nil {
		w.relay.Close()
	}
	return errors.Join(append(errs, os.RemoveAll(w.dir))...)
}
