package policy

import (
	"fmt"
	"strings"

	"github.com/perimeter/perimeter/internal/term"
)

// Position is a place in a policy. Line and Column count from 1.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// String returns file:line:column.
func (p Position) String() string {
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Diagnostic is one mistake in a policy.
type Diagnostic struct {
	Position
	Message    string
	Suggestion string
	Source     string // the line, or the part of a long one around the mistake
	Start, End int    // the bytes of Source to underline
}

// Diagnostics is every mistake of one run, in the order of the source.
type Diagnostics []Diagnostic //nolint:errname // A list, like go/scanner's ErrorList.

// Error gives a line to each of the first few mistakes. An agent may be told it.
func (ds Diagnostics) Error() string {
	const most = 3
	var lines []string
	for _, d := range ds[:min(len(ds), most)] {
		lines = append(lines, fmt.Sprintf("%s: %s", d.Position, d.Message))
	}
	if len(ds) > most {
		lines = append(lines, fmt.Sprintf("and %d more, which perimeter test lists", len(ds)-most))
	}
	return strings.Join(lines, "\n")
}

// Render shows each mistake with its source line and suggestion.
func (ds Diagnostics) Render(colors term.Palette) string {
	var out strings.Builder
	for _, d := range ds {
		fmt.Fprintf(&out, "%s: %s\n", colors.Bold(term.Escape(d.String())), term.Escape(d.Message))
		if d.Source != "" {
			fmt.Fprintf(&out, "%5d | %s\n", d.Line, term.Escape(d.Source))
			fmt.Fprintf(&out, "      | %s\n", colors.Red(term.Underline(d.Source, d.Start, d.End)))
		}
		if d.Suggestion != "" {
			fmt.Fprintf(&out, "      = %s\n", colors.Green(term.Escape(d.Suggestion)))
		}
	}
	return out.String()
}
