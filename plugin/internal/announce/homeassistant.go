package announce

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"time"
)

const (
	// The bits of a satellite's supported_features.
	canAnnounce, canConverse = 1, 2
	// questionLimit covers the question, the satellite's wait for speech, and recognition. Home Assistant has none of its own.
	questionLimit = 45 * time.Second
	// fastestWord is 400 words a minute. Satellites report success when the voice fails, or is told to stop.
	fastestWord = 150 * time.Millisecond
)

var satelliteID = regexp.MustCompile(`^assist_satellite\.[a-z0-9_]+$`)

// answers are matched by Home Assistant, whole and with no model. "Yes, but…" is neither.
var answers = []map[string]any{
	{"id": "yes", "sentences": []string{"(yes|yeah|yep) [I did|I heard [that|it|you]] [thanks|thank you]", "(I did|I heard [that|it|you]) [thanks|thank you]"}},
	{"id": "no", "sentences": []string{"no [I did not|I didn't]", "(I did not|I didn't)", "(pardon|sorry|what)", "[please] (say|repeat) (that|it) [again] [please]"}},
}

// HomeAssistant announces through an Assist satellite. Each announcement has a
// connection of its own, so a restart in between goes unnoticed.
type HomeAssistant struct{ socket, entity, token string }

// NewHomeAssistant checks the settings, and connects to nothing.
func NewHomeAssistant(address, entity, token string) (*HomeAssistant, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("--home-assistant must be a plain address with no password or token, such as http://homeassistant.local:8123")
	}
	if !satelliteID.MatchString(entity) {
		return nil, errors.New("--entity must name one Assist satellite, such as assist_satellite.kitchen; Home Assistant lists them under Settings, Entities")
	}
	u.Scheme = map[string]string{"http": "ws", "https": "wss"}[u.Scheme]
	return &HomeAssistant{socket: u.JoinPath("api", "websocket").String(), entity: entity, token: token}, nil
}

// Check implements Route.
func (h *HomeAssistant) Check(ctx context.Context) (string, error) {
	s, err := h.connect(ctx)
	if err != nil {
		return "", err
	}
	defer s.Close()
	if s.features&canConverse == 0 {
		return h.entity + " can announce, but cannot ask whether anyone heard", nil
	}
	return h.entity + " can announce, and ask whether anyone heard", nil
}

// Open implements Route.
func (h *HomeAssistant) Open(ctx context.Context, cutIn bool) (Voice, error) {
	s, err := h.connect(ctx)
	if err != nil {
		return nil, err
	}
	if s.state != "idle" && !cutIn {
		s.Close()
		return nil, errBusy
	}
	return s, nil
}

// connect looks at the satellite first, because an announcement to one that is not there succeeds.
func (h *HomeAssistant) connect(ctx context.Context) (*satellite, error) {
	s, err := dialSatellite(ctx, h.socket, h.token, h.entity)
	switch {
	case err != nil:
		return nil, err
	case s.state == "":
		err = fmt.Errorf("there is no %s in Home Assistant; check its name under Settings, Entities", h.entity)
	case s.state == unavailable:
		err = fmt.Errorf("%s is unavailable; check its power and network", h.entity)
	case s.features&canAnnounce == 0:
		err = fmt.Errorf("%s cannot make announcements; update its firmware, or choose another satellite", h.entity)
	default:
		return s, nil
	}
	s.Close()
	return nil, err
}

// Say cannot stop: Home Assistant has no action for that, and refuses a second announcement until the first ends.
func (s *satellite) Say(ctx context.Context, text string, _ <-chan struct{}) error {
	ctx, cancel := context.WithTimeout(ctx, speechLimit(text))
	defer cancel()
	began, wasIdle := time.Now(), s.state == "idle"
	// The chime stays, since on some satellites it alone cuts what is playing.
	result, err := s.call(ctx, "announce", map[string]any{"message": text}, false)
	switch {
	case err != nil:
		return fmt.Errorf("lost Home Assistant during an announcement: %w", err)
	case result.Error.Code == "home_assistant_error" && result.Error.Message == "": // SatelliteBusyError has no words
		return fmt.Errorf("%w: %w", ErrNotStarted, errBusy)
	case !result.Success: // its message may quote the text
		err = fmt.Errorf("the announcement failed with %q; see Home Assistant's log, and check that the satellite's assistant has a voice", result.Error.Code)
	case s.dropped || !s.moved:
		err = fmt.Errorf("%s went away; check its power and network", s.entity)
	case time.Since(began) < words(text)*fastestWord:
		return fmt.Errorf("%s finished too soon to have said it all; check that its assistant's voice works", s.entity)
	default:
		return nil
	}
	if wasIdle && !s.moved {
		return fmt.Errorf("%w: %w", ErrNotStarted, err)
	}
	return err
}

// Ask implements Voice.
func (s *satellite) Ask(ctx context.Context, question string) Answer {
	if s.features&canConverse == 0 {
		return Silence
	}
	ctx, cancel := context.WithTimeout(ctx, questionLimit)
	defer cancel()
	result, _ := s.call(ctx, "ask_question", map[string]any{"question": question, "preannounce": false, "answers": answers}, true) // silence is an error too
	return map[string]Answer{"yes": Yes, "no": No}[result.Result.Response.ID]
}
