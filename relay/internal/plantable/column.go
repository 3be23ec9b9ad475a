package plantable

import "github.com/unsay/unsay/shared/wire"

type column struct {
	name     string
	in       func(*wire.Row) *string
	required bool
}

// columns are in the order that Write gives them.
var columns = []column{
	{name: "patient", in: func(r *wire.Row) *string { return &r.Patient }},
	{name: "topic", in: func(r *wire.Row) *string { return &r.Topic }, required: true},
	{name: "title", in: func(r *wire.Row) *string { return &r.Title }},
	{name: "text", in: func(r *wire.Row) *string { return &r.Text }, required: true},
	{name: "action", in: func(r *wire.Row) *string { return &r.Action }},
	{name: "from", in: func(r *wire.Row) *string { return &r.From }},
	{name: "until", in: func(r *wire.Row) *string { return &r.Until }},
	{name: "review", in: func(r *wire.Row) *string { return &r.Review }},
	{name: "tell", in: func(r *wire.Row) *string { return &r.Tell }},
	{name: "also", in: func(r *wire.Row) *string { return &r.Also }},
	{name: "audience", in: func(r *wire.Row) *string { return &r.Audience }},
	{name: "replaced by", in: func(r *wire.Row) *string { return &r.ReplacedBy }},
	{name: "version", in: func(r *wire.Row) *string { return &r.Version }},
}
