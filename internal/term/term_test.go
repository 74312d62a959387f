package term

import (
	"strings"
	"testing"
)

func TestUnderlineFollowsEscape(t *testing.T) {
	for _, c := range []struct{ before, word, shown, marks string }{
		{"a ", "bc", "a bc", "  ^^"},
		{"\x1b[2J ", "b", `\x1b[2J b`, "        ^"},
		{"日本 ", "語", "日本 語", "     ^^"},
		{"\u202e\xff", "", `\u202e\xff`, "          ^"},
	} {
		line := c.before + c.word
		if shown, marks := Escape(line), Underline(line, len(c.before), len(line)); shown != c.shown || marks != c.marks {
			t.Errorf("%q gives\n%s\n%s\nwant\n%s\n%s", line, shown, marks, c.shown, c.marks)
		}
	}
}

func TestNothingIsDrawnOffATerminal(t *testing.T) {
	var out strings.Builder
	NewProgress(&out).Clear()
	if got := out.String() + Colors(&out).Red("deny"); got != "deny" {
		t.Errorf("got %q", got)
	}
}
