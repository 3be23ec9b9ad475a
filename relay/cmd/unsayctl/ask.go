package main

import (
	"errors"
	"fmt"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// Who can do a job, in the order to try them.
var (
	admins  = []wire.Role{wire.Admin}
	authors = []wire.Role{wire.Author}
	anyone  = []wire.Role{wire.Admin, wire.Author}
)

// as returns this home's identities of these roles: at least one, or an error.
func (a *app) as(roles []wire.Role) (identities, error) {
	all, err := a.home.load()
	if err != nil {
		return nil, err
	}
	if able := all.inUse(roles...); len(able) > 0 {
		return able, nil
	}
	switch held := all.inUse(anyone...); {
	case len(held) == 0:
		return nil, hinted(fmt.Errorf("%s has not joined a relay", a.home),
			"Run unsayctl join INVITE. An admin can invite you, and unsay-relay invite makes the first admin's.")
	case held[0].Role == wire.Admin:
		return nil, hinted(errors.New("only an author can publish, and this home holds only an admin"),
			"Run unsayctl invite author --label 'Your physio' --patient ID, then unsayctl join that invite. One home can hold both.")
	}
	return nil, hinted(errors.New("only an admin can do that, and this home holds only an author"), "Ask an admin, or join an admin's invite here.")
}

// ask makes a request as the first identity that the relay lets make it.
func ask[T any](a *app, roles []wire.Role, request func(*client.Client) (T, error)) (answer T, err error) {
	ids, err := a.as(roles)
	var missing error
	for _, id := range ids {
		answer, err = request(id.client())
		if client.HasCode(err, wire.CodeNotFound) {
			missing = err
		} else if !shutOut(err) {
			return answer, err
		}
	}
	if missing != nil { // it says more than that the other identity was revoked
		return answer, missing
	}
	return answer, err
}

// shutOut reports whether err says that the relay no longer accepts an identity.
func shutOut(err error) bool {
	return client.HasCode(err, wire.CodeRevoked) || client.HasCode(err, wire.CodeUnauthorized)
}

// typedID is a patient's id, made canonical as the command line is read.
type typedID string

func (i *typedID) UnmarshalText(typed []byte) error {
	canonical, err := record.ParseID(string(typed))
	*i = typedID(canonical)
	return err
}

// typedTopic is the id of a topic's name.
type typedTopic string

func (t *typedTopic) UnmarshalText(typed []byte) error {
	id, err := record.TopicID(string(typed))
	*t = typedTopic(id)
	return err
}

// in returns the topic of a plan that has this id or, failing that, alone has this title.
func (t typedTopic) in(plan wire.Plan) string {
	var titled []string
	for _, r := range plan.Topics {
		if r.Topic == string(t) {
			return r.Topic
		}
		if id, _ := record.TopicID(r.Title); id == string(t) {
			titled = append(titled, r.Topic)
		}
	}
	if len(titled) == 1 {
		return titled[0]
	}
	return string(t)
}

// topicName keeps the name as typed too, since it may be the title.
type topicName struct {
	id    typedTopic
	typed string
}

func (t *topicName) UnmarshalText(typed []byte) error {
	t.typed = string(typed)
	return t.id.UnmarshalText(typed)
}

type patientArg struct {
	Patient typedID `arg:"" help:"The patient's id."`
}

type topicArgs struct {
	patientArg
	Topic typedTopic `arg:"" help:"The topic: weight_bearing, or 'Weight bearing'."`
}
