package search

import (
	"os"
	"strings"
	"testing"
)

func rows(t *testing.T, name string) (all [][]string) {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if !strings.HasPrefix(line, "#") {
			all = append(all, strings.Split(strings.TrimSpace(line), "\t"))
		}
	}
	return all
}

func TestTheRightTopicComesFirstForNineQuestionsInTen(t *testing.T) {
	var plan []Entry
	for _, row := range rows(t, "plan.tsv") {
		plan = append(plan, Entry{ID: row[0], Names: append(strings.Split(row[1], "|"), row[0]), Text: row[2]})
	}
	questions, first := rows(t, "questions.tsv"), 0
	for _, row := range questions {
		if found := Nearest(row[1], plan); len(found) > 0 && found[0] == row[0] {
			first++
		} else {
			t.Logf("%s: %v", row[1], found)
		}
	}
	if t.Logf("%d of %d", first, len(questions)); first*10 < len(questions)*9 {
		t.Fail()
	}
	if found := Nearest("What is it that I can do?", plan); len(found) > 0 {
		t.Errorf("a question with no subject finds %v", found)
	}
}
