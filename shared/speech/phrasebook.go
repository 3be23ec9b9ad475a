package speech

// This file holds every sentence that Unsay says, each whole. docs/phrasebook.md
// is made from it: go test ./shared/speech -update.

// The stop.
const (
	stopJust      Phrase = "Wait — what I just told you is out of date."
	stopMoving    Phrase = "Wait — don’t do that. What I just told you is out of date." // only after leave to bear weight
	stopEarlier   Phrase = "Wait — what I told you {when} about {topic} is out of date."
	stopAfterCall Phrase = "Wait — what your care team told you {when} about {topic} is out of date."
	alsoEarlier   Phrase = "What I told you {when} about {topic} is out of date too." // later in the same change set
	alsoAfterCall Phrase = "What your care team told you {when} about {topic} is out of date too."
	stopInDoubt   Phrase = "Wait — I can no longer confirm the instruction about {topic}; ask your care team."
	RecordDamaged Phrase = "Wait — my record of what I have told you was damaged, so I can’t tell whether any of it has changed. Please ask me again about anything you rely on, or check with your care team."
)

// What the listener was told.
const (
	saidWords         Phrase = "I said “{words}”"
	saidLongWords     Phrase = "I gave you an instruction about {topic}." // for over 300 characters
	saidEnded         Phrase = "I said it had ended."
	saidWithdrawn     Phrase = "I said it had been withdrawn."
	saidNote          Phrase = "I said it had been withdrawn, with the note “{words}”"
	saidLongNote      Phrase = "I said it had been withdrawn, with a note about {topic}."
	calledWords       Phrase = "your care team told you “{words}”"
	calledLongWords   Phrase = "your care team gave you an instruction about {topic}."
	calledEnded       Phrase = "your care team told you it had ended."
	calledWithdrawn   Phrase = "your care team told you it had been withdrawn."
	calledNote        Phrase = "your care team told you it had been withdrawn, with the note “{words}”"
	calledLongNote    Phrase = "your care team told you it had been withdrawn, with a note about {topic}."
	recalledFirst     Phrase = "Earlier {one of the above}"
	recalledAfterThat Phrase = "Later {one of the above}"
)

// What applies now.
const (
	changed         Phrase = "{author} changed it {when}: “{words}”"
	reinstated      Phrase = "{author} changed that {when}. The instruction now is: “{words}”"
	extendedBy      Phrase = "{author} extended it {when}. It applies again: “{words}”"
	extended        Phrase = "It has been extended. It applies again: “{words}”"
	withdrew        Phrase = "It has been withdrawn and not replaced. {author} withdrew it {when}."
	withdrewNoting  Phrase = "It has been withdrawn. {author} withdrew it {when}, with this note: “{words}”"
	noteAdded       Phrase = "It is still withdrawn. {author} added a note {when}: “{words}”"
	noteChanged     Phrase = "It is still withdrawn. {author} changed the note {when}: “{words}”"
	noteRemoved     Phrase = "It is still withdrawn and not replaced. {author} removed the note {when}."
	thatEnded       Phrase = "That instruction {ended}."
	latestEnded     Phrase = "None of that applies now: the latest instruction {ended}."
	changedAndEnded Phrase = "{author} changed that {when}, but the new instruction {ended}."
	askCareTeam     Phrase = "Ask your care team what to do now." // whenever no words are left to follow
)

// When a stage starts.
const (
	plannedChange  Phrase = "As {author} planned, it changed {when}: “{words}”"
	plannedWhole   Phrase = "As {author} planned, it changed {when}. The whole instruction is now: “{words}”"
	plannedUnsaid  Phrase = "As {author} planned, it changed {when}." // when the device cannot save
	messagePlanned Phrase = "A message from {author} about {topic}: as planned, the instruction is now “{words}”"
	DueByOwnClock  Phrase = "The instruction about {topic} was to change on {date}. By this device’s own clock that has come, but I can’t confirm it, so please check with your care team before following these words."
)

// When another instruction takes over from a withdrawn one.
const (
	withdrewReplacing Phrase = "It has been withdrawn. {author} withdrew it {when}."
	messageReplaced   Phrase = "A message from {author} about {topic}: any instruction you were given about this has been withdrawn."
	answerReplaced    Phrase = "The instruction about {topic} has been withdrawn."
	instead           Phrase = "Instead, follow this instruction about {topic}: “{words}”"
	takesItsPlace     Phrase = "The instruction about {topic} takes its place." // when its words do not come next
)

// When part of a long instruction changes.
const (
	partIsNow   Phrase = "It is now: “{words}”"
	partFirst   Phrase = "One part is now: “{words}”"                   // before the old words, if they would delay it
	figureFirst Phrase = "One number has changed, from {old} to {new}." // first, if even the new words would delay it
	partAdded   Phrase = "This has been added: “{words}”"
	partRemoved Phrase = "That has been taken out."
	wholeIsNow  Phrase = "{author} changed it {when}. The whole instruction is now: “{words}”"
)

// Announcements, to a listener who was never told.
const (
	messageWords     Phrase = "A message from {author} about {topic}: “{words}”"
	messageWithdrawn Phrase = "A message from {author} about {topic}: any instruction you were given about this has been withdrawn and not replaced."
	messageNote      Phrase = "A message from {author} about {topic}: any instruction you were given about this has been withdrawn, with this note: “{words}”"
	messageUnsaid    Phrase = "A message from {author} about {topic} is waiting." // when the device cannot save
	MessageRepeats   Phrase = "That was a repeat, in case you missed it before. It is not a new instruction."
)

// Answers.
const (
	NowAbout        Phrase = "Now, about {topic}: {answer}" // after a correction
	answerEnded     Phrase = "The instruction about {topic} {ended}."
	answerWithdrawn Phrase = "The instruction about {topic} has been withdrawn and not replaced."
	answerNote      Phrase = "The instruction about {topic} has been withdrawn. The note with it says: “{words}”"
	reviewDue       Phrase = "The instruction about {topic} was due for review on {date}, {age} ago, so it may be out of date. Please check with your care team."
	EndedByOwnClock Phrase = "The instruction about {topic} was to end on {date}. By this device’s own clock that has passed, so please check with your care team before following it."
)

// When no one topic is asked for.
const (
	NoSuchTopic     Phrase = "I can’t find an instruction by that name. If this is an emergency, such as chest pain or trouble breathing, call your emergency number now. Otherwise, ask your care team."
	NearestTopics   Phrase = "The nearest I have are about: {topics}."
	SeveralTopics   Phrase = "That could mean more than one instruction: {topics}. Which do you mean?"
	NothingToRepeat Phrase = "I have no earlier instruction to repeat. Ask me about a topic."
)

// After a request for a call. One of the first six is said, and then the last.
const (
	CallbackSent      Phrase = "Your request for a call has reached your care team’s list. I can’t say when they will call."
	CallbackOffline   Phrase = "I couldn’t reach your care team, so they don’t know that you want a call. Please telephone them yourself, or ask me again later."
	CallbackRefused   Phrase = "Your care team’s system couldn’t take your request, so they don’t know that you want a call. Please telephone them yourself, or ask me again later."
	CallbackNotTaken  Phrase = "Your care team’s system doesn’t take requests for a call, so they don’t know that you want one. Please telephone them yourself."
	CallbackNoDevice  Phrase = "This device isn’t connected to your care team, so they don’t know that you want a call. Please telephone them yourself."
	CallbackUnknown   Phrase = "I can’t tell whether your request for a call reached your care team, so don’t wait for one. Please telephone them yourself, or ask me again."
	NotForEmergencies Phrase = "This is not for emergencies. In an emergency, call your emergency number now."
)

// After speaking unasked, where the room may be empty.
const (
	DidYouHear Phrase = "Did you hear that?"
)

// When the device cannot be sure.
const (
	cannotConfirm Phrase = "I can no longer confirm this; ask your care team."
	InDoubt       Phrase = "I can no longer confirm the instruction about {topic}, written {when}. Please ask your care team."
	Unreadable    Phrase = "There is a newer instruction about {topic} that I couldn’t read. Please ask your care team."
	Offline       Phrase = "I couldn’t check for changes just now. I last checked {age} ago, so there may be newer instructions."
	NeverFetched  Phrase = "I have not yet been able to fetch your care plan. Please ask your care team."
	PlanDamaged   Phrase = "This device’s copy of your care plan was damaged, and I can’t use it until I have reached the care team’s service. Please ask your care team."
	NoPlan        Phrase = "I can’t give or check any instructions now. Please ask your care team."
)

// When the device cannot save.
const (
	changedUnsaid  Phrase = "{author} changed it {when}."
	extendedUnsaid Phrase = "It has been extended."
	withdrewUnsaid Phrase = "It has been withdrawn. {author} withdrew it {when}."
	noteUnsaid     Phrase = "It is still withdrawn. {author} changed the note {when}."
	cannotGive     Phrase = "I cannot give you the new words, because this device cannot save them."
	CannotRecord   Phrase = "I can’t give you that instruction now, because this device can’t save a record of it. Please ask your care team. Whoever looks after this device should check that its disk is not full."
)

// Notes in a reply's text, which a model may pass on.
const (
	Withdrawn         Phrase = "The instruction about {topic} was withdrawn on {date} and not replaced."
	WithdrawnWithNote Phrase = "The instruction about {topic} was withdrawn on {date}, with a note."
	Replaced          Phrase = "The instruction about {topic} was withdrawn on {date}, in favour of another."
	Ended             Phrase = "The instruction about {topic} ended on {date} and no longer applies."
	Revoked           Phrase = "This device’s access to the care plan has been revoked, so I can’t give or check any instructions. Please ask your care team."
	NotSetUp          Phrase = "I can’t give or check any instructions, so please ask your care team. To set me up, run “unsay join INVITE” with their invite: {cause}."
	Broken            Phrase = "I can’t give or check any instructions now, so please ask your care team. “unsay doctor” may help: {cause}."
)

// Plain terms.
const (
	plainNone        Phrase = "In plain terms, you are not allowed to put any weight on {leg}."
	plainToes        Phrase = "In plain terms, you may let the toes of {leg} touch the floor, for balance only."
	plainFoot        Phrase = "In plain terms, you may let the foot of {leg} touch the floor, for balance only."
	plainSome        Phrase = "In plain terms, you may put some of your weight on {leg}, but not all of it."
	plainAmount      Phrase = "In plain terms, you may put {amount} on {leg}, but no more."
	plainCeiling     Phrase = "In plain terms, you may put up to {amount} on {leg}, but no more."
	plainComfortable Phrase = "In plain terms, you may put as much weight on {leg} as is comfortable."
	plainFull        Phrase = "In plain terms, you may put your full weight on {leg}."
	plainAid         Phrase = "Use {aid}."
	termMeans        Phrase = "{term} means {meaning}."
)

// Words that fill the gaps.
const (
	someAuthor   = "Your care team" // for an author with no label
	someLimb     = "it"             // for a leg that is not named
	someLeg      = "that leg"       // the same, of toes or a foot
	justNow      = "just now"
	aMomentAgo   = "a moment ago"
	yesterday    = "yesterday"
	hasEnded     = "has ended"
	itemNumber   = "Number"                       // before an item of a numbered list
	unsaidSymbol = "(a symbol that I can’t read)" // if one was published all the same
	unsaidBlank  = "(blank)"

	timeAgo Phrase = "{age} ago"
	onDate  Phrase = "on {date}"
	endedOn Phrase = "ended on {date}"
)
