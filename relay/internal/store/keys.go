package store

import (
	"strconv"
	"strings"

	"github.com/unsay/unsay/relay/internal/store/seal"
	"github.com/unsay/unsay/shared/record"
)

// The layout, format 1. P and T are HMACs of a patient's and a topic's id, M is
// a member id, V a version, and a point is "seq:digest". A value marked * is
// sealed, bound to its key and field.
//
//	unsay:{directory}:members     hash  M -> *member
//	unsay:{directory}:roster      zset  every M
//	unsay:{directory}:revoked     hash  M -> 1
//	unsay:{directory}:invites     hash  invite id -> the M who used it, or "cancelled"
//	unsay:{directory}:offers      hash  invite id -> *whom an unused invite is for
//	unsay:{directory}:grants:M    hash  P -> *patient id
//	unsay:{directory}:patients    zset  every P
//	unsay:{directory}:alerts      hash  leases -> *which node sends to each target
//	unsay:{directory}:protocols   hash  HMAC of a name -> *its summary; edition -> changes with each write
//	unsay:{directory}:protocol-rows  hash  the same -> *its rows
//
//	unsay:{P}:state               hash  patient -> *patient; erased -> 1; all, spoken -> point;
//	                                    m:M -> proof of a grant, "ungranted" or "revoked";
//	                                    told -> changes with the tellings; restored -> time;
//	                                    look -> changes with receipts, devices and details;
//	                                    due:RULES:LIMIT -> *the worklist's hint, which can be deleted;
//	                                    callback -> *the request for a call that is waiting;
//	                                    discharged -> *when, until they are readmitted;
//	                                    i:ID -> 1, for each invite of a device
//	unsay:{P}:topics              hash  T -> *id and audience
//	unsay:{P}:heads               hash  T -> "V hash"
//	unsay:{P}:revisions           hash  T:V -> *"audience topic introduced envelope"
//	unsay:{P}:index               hash  T:V -> "hash point point" (all, then spoken or "-")
//	unsay:{P}:log:VIEW:BUCKET     zset  "point hash T:V", scored by seq
//	unsay:{P}:devices             hash  M -> *member
//	unsay:{P}:present:M           hash  T -> *each listener's latest receipt
//	unsay:{P}:receipts:M          hash  hash -> *how far it got with each listener
//	unsay:{P}:diverged            hash  T:M:hash -> *the envelope that M holds
//	unsay:{P}:resolved            hash  T:hash -> 1
//	unsay:{P}:handled             hash  hash -> *the calls about the words that it introduced
//	unsay:{P}:callbacks           hash  1, 2, 3 … -> *a request for a call, and its answer
//	unsay:{P}:tellings            hash  T -> *the tellings that nothing has settled
//	unsay:{P}:requests            hash  T:tell, T:tell:beside -> *the last revision that asked for it
//	unsay:{P}:instances           hash  M -> *the runs of its home
//
// The directory and each patient also have an audit trail:
//
//	unsay:{…}:audit               hash  event id -> *event
//	unsay:{…}:events, :refusals   zset  event ids, which sort by time
const (
	directory space = "directory"

	rosterKey   = "unsay:{directory}:roster"
	revokedKey  = "unsay:{directory}:revoked"
	invitesKey  = "unsay:{directory}:invites"
	offersKey   = "unsay:{directory}:offers"
	patientsKey = "unsay:{directory}:patients"

	nameLength = 32 // hex digits kept of an HMAC
	// bucketSize keeps sorted sets small, because the embedded store sorts a
	// whole set for each range that is read. append.lua holds it too.
	bucketSize = 128
)

// MembersKey exists from when the first admin joins.
const MembersKey = "unsay:{directory}:members"

// slot is what a sealed value is bound to.
func slot(key, field string) string { return seal.Slot(key, field) }

// space is a hash tag: one patient's keys, or the directory's.
type space string

func (p space) key(name string) string { return "unsay:{" + string(p) + "}:" + name }

func (p space) state() string                 { return p.key("state") }
func (p space) topics() string                { return p.key("topics") }
func (p space) heads() string                 { return p.key("heads") }
func (p space) revisions() string             { return p.key("revisions") }
func (p space) index() string                 { return p.key("index") }
func (p space) devices() string               { return p.key("devices") }
func (p space) present(device string) string  { return p.key("present:" + device) }
func (p space) receipts(device string) string { return p.key("receipts:" + device) }
func (p space) diverged() string              { return p.key("diverged") }
func (p space) resolved() string              { return p.key("resolved") }
func (p space) handled() string               { return p.key("handled") }
func (p space) callbacks() string             { return p.key("callbacks") }
func (p space) tellings() string              { return p.key("tellings") }
func (p space) requests() string              { return p.key("requests") }
func (p space) instances() string             { return p.key("instances") }
func (p space) audit() string                 { return p.key("audit") }
func (p space) events() string                { return p.key("events") }
func (p space) refusals() string              { return p.key("refusals") }

// log returns the key of the bucket that holds seq.
func (p space) log(v view, seq uint64) string {
	return p.key("log:" + string(v) + ":" + strconv.FormatUint(seq/bucketSize, 10))
}

func grantsKey(member string) string { return directory.key("grants:" + member) }

func (s *Store) space(patient string) space {
	return space(s.keys.Name("patient", patient)[:nameLength])
}

// topicName differs between patients, so a dump does not show who shares a topic.
func (s *Store) topicName(p space, topic string) string {
	return s.keys.Name("topic", string(p), topic)[:nameLength]
}

func revisionField(topicName string, version record.Version) string {
	return topicName + ":" + strconv.Itoa(int(version))
}

func splitRevisionField(field string) (topicName string, version record.Version) {
	topicName, number, _ := strings.Cut(field, ":")
	n, _ := strconv.Atoi(number)
	return topicName, record.Version(n)
}
