package care

import (
	"cmp"
	"context"
	"embed"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/relay/internal/plantable"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// examplePrefix is reserved, so that an invented protocol can never stand in for a team's own.
const examplePrefix = "example-"

const maxProtocolTitle = 120

//go:embed examples/*.csv
var exampleFiles embed.FS

var examples = sync.OnceValue(func() (all []wire.Protocol) {
	files, _ := exampleFiles.ReadDir("examples") // embedded, so it is there
	for _, file := range files {
		data, _ := exampleFiles.ReadFile("examples/" + file.Name())
		name := strings.TrimSuffix(file.Name(), ".csv")
		p := wire.Protocol{Name: examplePrefix + name, Title: "Example: " + speech.TopicName(name) + " (invented; not clinical advice)", Example: true}
		p.Rows, p.Topics, _ = draft.Protocol(plantable.Read(data, plantable.Options{}).Rows, false)
		all = append(all, p)
	}
	return all
})

// TableError means that a table was not kept, for these faults.
type TableError struct{ Faults []wire.RowFault }

func (*TableError) Error() string { return "the table has faults" }

// Protocols returns the team's protocols by name, then the examples, all without their rows.
func (s *Service) Protocols(ctx context.Context) ([]wire.Protocol, error) {
	all, err := s.Store.Protocols(ctx)
	slices.SortFunc(all, func(a, b wire.Protocol) int { return cmp.Compare(a.Name, b.Name) })
	for _, p := range examples() {
		p.Rows = nil
		all = append(all, p)
	}
	return all, err
}

// Protocol returns a protocol with its rows, or store.ErrNotFound.
func (s *Service) Protocol(ctx context.Context, name string) (wire.Protocol, error) {
	if i := slices.IndexFunc(examples(), func(p wire.Protocol) bool { return p.Name == name }); i >= 0 {
		return examples()[i], nil
	}
	return s.Store.Protocol(ctx, name)
}

// AddProtocol keeps a table that could be applied to a new patient once its blanks are filled.
func (s *Service) AddProtocol(ctx context.Context, by store.Member, name string, d wire.ProtocolDraft) (wire.Protocol, error) {
	p := wire.Protocol{Name: name, Title: draft.Name(d.Title), AddedBy: by.ID, AddedAt: time.Now().UTC()}
	if err := cmp.Or(checkOwn(name), record.CheckText("title", p.Title, maxProtocolTitle)); err != nil {
		return p, err
	}
	var faults []wire.RowFault
	if p.Rows, p.Topics, faults = draft.Protocol(d.Rows, d.AcceptWording); len(faults) > 0 {
		return p, &TableError{faults}
	}
	return s.Store.PutProtocol(ctx, p, d.Replace)
}

// RemoveProtocol changes no patient's plan.
func (s *Service) RemoveProtocol(ctx context.Context, by store.Member, name string) error {
	if err := checkOwn(name); err != nil {
		return err
	}
	return s.Store.RemoveProtocol(ctx, by.ID, name)
}

func checkOwn(name string) error {
	if strings.HasPrefix(name, examplePrefix) {
		return &record.FieldError{Field: "name", Reason: "starts with " + examplePrefix + ", which is kept for the built-in examples: they cannot be changed or removed"}
	}
	return nil
}
