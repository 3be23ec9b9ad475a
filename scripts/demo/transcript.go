package main

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

const (
	lineWidth = 80
	nameWidth = 14 // with the indent
)

// A transcript prints turns, a word at a time, wrapped under the speaker's name.
type transcript struct {
	out    io.Writer
	column int
}

func (t *transcript) heading(text string) { fmt.Fprintf(t.out, "\n%s\n\n", text) }

func (t *transcript) begin(name string) {
	fmt.Fprintf(t.out, "   %-*s", nameWidth-3, name)
	t.column = nameWidth
}

func (t *transcript) word(word string) {
	length := utf8.RuneCountInString(word)
	switch {
	case t.column == nameWidth:
	case t.column+1+length > lineWidth:
		fmt.Fprintf(t.out, "\n%*s", nameWidth, "")
		t.column = nameWidth
	default:
		fmt.Fprint(t.out, " ")
		t.column++
	}
	fmt.Fprint(t.out, word)
	t.column += length
}

func (t *transcript) end() { fmt.Fprintln(t.out) }

// turn prints a whole turn at once.
func (t *transcript) turn(name, format string, args ...any) {
	t.begin(name)
	for word := range strings.FieldsSeq(fmt.Sprintf(format, args...)) {
		t.word(word)
	}
	t.end()
}
