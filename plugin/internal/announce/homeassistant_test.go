package announce

import (
	"errors"
	"strings"
	"testing"

	"github.com/unsay/unsay/internal/hatest"
)

func TestHomeAssistantSucceedsOnlyIfTheSatelliteSpoke(t *testing.T) {
	const text = "Sit {{ 1+1 }}"
	for name, c := range map[string]struct {
		before, opened func(*hatest.House)
		problem        string
		started        bool
	}{
		"idle":             {started: true},
		"mid-answer":       {before: func(h *hatest.House) { h.State = "responding" }, started: true},
		"down":             {before: func(h *hatest.House) { h.Down = true }, problem: "cannot reach"},
		"missing":          {before: func(h *hatest.House) { h.State = "" }, problem: "there is no"},
		"unavailable":      {before: func(h *hatest.House) { h.State = "unavailable" }, problem: "is unavailable"},
		"unable":           {before: func(h *hatest.House) { h.Features = 0 }, problem: "cannot make"},
		"busy":             {before: func(h *hatest.House) { h.State, h.Busy = "responding", true }, problem: "busy"},
		"no voice":         {before: func(h *hatest.House) { h.NoVoice = true }, problem: "has a voice"},
		"gone just before": {opened: func(h *hatest.House) { h.State = "unavailable" }, problem: "went away"},
		"unplugged":        {before: func(h *hatest.House) { h.During = "unplug" }, problem: "went away", started: true},
		"restarted":        {before: func(h *hatest.House) { h.During = "restart" }, problem: "lost Home Assistant", started: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := hatest.Start(t)
			if c.before != nil {
				server.Set(c.before)
			}
			route, _ := NewHomeAssistant(server.URL+"/", hatest.Entity, hatest.Token)
			voice, err := route.Open(t.Context(), true)
			started := false
			if err == nil {
				defer voice.Close()
				if c.opened != nil {
					server.Set(c.opened)
				}
				err = voice.Say(t.Context(), text, nil)
				started = !errors.Is(err, ErrNotStarted)
			}
			if (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) || started != c.started {
				t.Errorf("got %v, started %v; want %q, started %v", err, started, c.problem, c.started)
			}
			if said := server.House().Said; (len(said) == 1 && said[0] == text) != c.started {
				t.Errorf("the satellite said %q", said)
			}
		})
	}
}

func open(t *testing.T, change func(*hatest.House), cutIn bool) (Voice, error) {
	server := hatest.Start(t)
	server.Set(change)
	route, _ := NewHomeAssistant(server.URL, hatest.Entity, hatest.Token)
	voice, err := route.Open(t.Context(), cutIn)
	if err == nil {
		t.Cleanup(voice.Close)
	}
	return voice, err
}

func TestASatelliteThatFinishesTooSoonHasNotAnnounced(t *testing.T) {
	voice, _ := open(t, func(h *hatest.House) { h.Word = 0 }, true)
	if err := voice.Say(t.Context(), strings.Repeat("Sit down. ", 200), nil); err == nil || errors.Is(err, ErrNotStarted) {
		t.Errorf("got %v, want a failure that may have been heard in part", err)
	}
}

func TestASatelliteInUseIsLeftAloneUnlessCutIn(t *testing.T) {
	if _, err := open(t, func(h *hatest.House) { h.State = "listening" }, false); !errors.Is(err, errBusy) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyYesIsYes(t *testing.T) {
	for _, c := range []struct {
		reply    string
		features int
		want     Answer
	}{{"yes", 3, Yes}, {"no", 3, No}, {"", 3, Silence}, {"other", 3, Silence}, {"yes", 1, Silence}} {
		voice, _ := open(t, func(h *hatest.House) { h.Reply, h.Features = c.reply, c.features }, true)
		if got := voice.Ask(t.Context(), "Well?"); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
