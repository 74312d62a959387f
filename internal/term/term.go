// Package term prepares text for a terminal: colour, escaping and underlines.
package term

import (
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

// IsTerminal reports whether w is a terminal that can be drawn on.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Palette colours text. Its zero value leaves text as it is.
type Palette struct {
	enabled bool
}

// Colors returns the palette for w: colour on a terminal, unless NO_COLOR is set.
func Colors(w io.Writer) Palette {
	return Palette{enabled: os.Getenv("NO_COLOR") == "" && IsTerminal(w)}
}

// Bold is for names.
func (p Palette) Bold(text string) string { return p.paint("1", text) }

// Dim is for detail.
func (p Palette) Dim(text string) string { return p.paint("2", text) }

// Red is for what failed or was denied.
func (p Palette) Red(text string) string { return p.paint("31", text) }

// Green is for what passed or was allowed.
func (p Palette) Green(text string) string { return p.paint("32", text) }

// Yellow is for what needs a look.
func (p Palette) Yellow(text string) string { return p.paint("33", text) }

// Action colours the word for a verdict, which may be padded with spaces.
func (p Palette) Action(word string) string {
	switch strings.TrimSpace(word) {
	case "allow":
		return p.Green(word)
	case "ask", "log":
		return p.Yellow(word)
	}
	return p.Red(word)
}

func (p Palette) paint(code, text string) string {
	if !p.enabled {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Escape makes text safe to show on one line: control characters, invisible
// characters and invalid bytes appear as they would in a Go string.
func Escape(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			out.WriteString(text[:size])
		} else {
			out.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return out.String()
}

// EscapeLines is [Escape] for text whose line breaks and tabs are to be kept.
func EscapeLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		cells := strings.Split(line, "\t")
		for j, cell := range cells {
			cells[j] = Escape(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}

// Underline returns the marks that point at line[start:end] when they are
// printed below Escape(line). There is always at least one.
func Underline(line string, start, end int) string {
	start = min(max(start, 0), len(line))
	end = min(max(end, start), len(line))
	return strings.Repeat(" ", width(line[:start])) + strings.Repeat("^", max(1, width(line[start:end])))
}

func width(text string) int {
	return uniseg.StringWidth(Escape(text))
}

// Count returns a number with its noun, such as "1 call" or "2 calls".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
