// Package markdown writes users' text into GitHub's Markdown so that it stays text.
package markdown

import (
	"strings"

	"github.com/perimeter/perimeter/internal/term"
)

// Text escapes prose for the middle of a line.
func Text(text string) string {
	var out strings.Builder
	for _, r := range term.Escape(text) {
		if strings.ContainsRune("\\`*_[]<>&~$!#@", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// Code returns a code span on one line, or nothing for no text.
func Code(text string) string {
	if text == "" {
		return ""
	}
	text = term.Escape(text)
	longest := 0
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	if longest > 0 {
		text = " " + text + " "
	}
	fence := strings.Repeat("`", longest+1)
	return fence + text + fence
}

// Table returns a blank line and a table, or nothing for no rows. Its cells
// are Markdown, as [Text] and [Code] give it.
func Table(head []string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	var out strings.Builder
	line := func(cells []string) {
		for _, cell := range cells {
			out.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		out.WriteString("|\n")
	}
	out.WriteByte('\n')
	line(head)
	out.WriteString(strings.Repeat("|---", len(head)) + "|\n")
	for _, row := range rows {
		line(row)
	}
	return out.String()
}
