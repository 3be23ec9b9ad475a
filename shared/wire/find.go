package wire

// MaxFindText is the most characters that can be searched for.
const MaxFindText = 200

// Search is the body of POST /v1/find. The words are not in the address, which proxies log.
type Search struct {
	Text     string `json:"text" doc:"Each of its words must be in one of a topic's wordings, or in its names. Case, accents and spacing do not matter."`
	All      bool   `json:"all,omitempty" doc:"List withdrawn and ended topics too."`
	Recalled bool   `json:"recalled,omitempty" doc:"List too the topics that matched until a change in the last 7 days, to show how far a recall has got."`
	Page     string `json:"page,omitempty" doc:"The last page's next. Leave it out for the first."`
}

// Found is one page of a search. A page may have no matches and still have a next.
type Found struct {
	Matches    []Match   `json:"matches" doc:"By patient and topic within the page."`
	Unreadable []Patient `json:"unreadable" doc:"Patients of this page with damaged records, who may have a match that is not listed. Any detail may be empty."`
	Inactive   int       `json:"inactive" doc:"How many withdrawn or ended topics of this page match, and are not listed."`
	Searched   int       `json:"searched" doc:"Patients so far, counting earlier pages."`
	Total      int       `json:"total"`
	Next       string    `json:"next,omitempty" doc:"Send as page for more. Absent at the end."`
}

// Match is a topic that has the words searched for.
type Match struct {
	Patient  Patient  `json:"patient"`
	Revision Revision `json:"revision" doc:"Its envelope is empty."`
	Before   string   `json:"before,omitempty" doc:"With recalled: the matching words that the topic had until its last change."`
	In       string   `json:"in" enum:"text,stage,name,before" doc:"The words in force, failing that a stage still to come, failing that the topic's id, title or other names. It is before if only the earlier words match."`
	Rows     []Row    `json:"rows" doc:"The topic as rows of a plan table, with patient and version."`
}
