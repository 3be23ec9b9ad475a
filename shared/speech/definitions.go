package speech

import (
	"slices"
	"strings"
)

// maxDefinitions keeps the definitions from outlasting the instruction.
const maxDefinitions = 3

// definitions say what a term means and never whether to do it, so that they
// are as true after "avoid" as after "practise". None is a drug, a
// weight-bearing term, or a word with an everyday meaning ("prone").
var definitions = [...]struct{ term, meaning string }{
	{"hip flexion", "bending at the hip, so that the knee and chest come closer together"},
	{"hip extension", "moving the leg backwards from the hip"},
	{"hip abduction", "moving the leg out to the side, away from the other leg"},
	{"hip adduction", "moving the leg in towards the other leg, or across it"},
	{"knee flexion", "bending the knee"},
	{"knee extension", "straightening the knee"},
	{"elbow flexion", "bending the elbow"},
	{"elbow extension", "straightening the elbow"},
	{"shoulder flexion", "raising the arm forwards"},
	{"shoulder abduction", "raising the arm out to the side"},
	{"internal rotation", "turning a limb inwards"},
	{"external rotation", "turning a limb outwards"},
	{"dorsiflexion", "bending the foot up at the ankle, or the hand back at the wrist"},
	{"plantar flexion", "pointing the foot down, away from the shin"},
	{"plantarflexion", "pointing the foot down, away from the shin"},
	{"range of motion", "how far a joint moves"},
	{"range of movement", "how far a joint moves"},
	{"isometric", "tightening a muscle without moving the joint"},
	{"quadriceps", "the muscles at the front of the thigh"},
	{"hamstrings", "the muscles at the back of the thigh"},
	{"gluteal", "to do with the buttocks"},
	{"supine", "lying on the back"},
	{"gait", "the way a person walks"},
	{"oedema", "swelling caused by fluid"},
	{"edema", "swelling caused by fluid"},
	{"haematoma", "a collection of blood outside the blood vessels"},
	{"hematoma", "a collection of blood outside the blood vessels"},
	{"sutures", "stitches"},
	{"deep vein thrombosis", "a blood clot in a deep vein, usually in the leg"},
}

// define returns the definitions of the first terms in text, each once.
func define(text string) []Gloss {
	glosses := []Gloss{}
	ts := tokenise(text)
	for i, t := range ts {
		if t.kind != word {
			continue
		}
		for _, d := range &definitions {
			if d.term[0] != t.key[0] || !strings.HasPrefix(d.term, t.key) || ts.match(i, d.term) == 0 {
				continue
			}
			g := Gloss{Kind: "definition", Label: d.term, Gloss: termMeans.fill(capitalise(d.term), d.meaning)}
			if !slices.Contains(glosses, g) {
				glosses = append(glosses, g)
			}
			if len(glosses) == maxDefinitions {
				return glosses
			}
		}
	}
	return glosses
}
