package install

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A line is there, once, while an install needs it, and the rest never changes.
func TestExcludesAreShared(t *testing.T) {
	ids, patterns := []string{"a", "b", "c"}, []string{"/x", "/y"}
	rapid.Check(t, func(t *rapid.T) {
		original := rapid.StringMatching(`([#*a-z.]{0,4}\r?\n){0,3}[a-z]{0,2}`).Draw(t, "file")
		text, needs := original, map[string]string{}
		for range rapid.IntRange(1, 8).Draw(t, "steps") {
			id := rapid.SampledFrom(ids).Draw(t, "id")
			needs[id] = rapid.SampledFrom(append(patterns, "")).Draw(t, "needs")
			text = withExclude(text, id, needs[id])
			for _, pattern := range patterns {
				want := 0
				if slices.ContainsFunc(ids, func(id string) bool { return needs[id] == pattern }) {
					want = 1
				}
				if strings.Count(text, "\n"+pattern+"\n") != want {
					t.Fatalf("want %s %d times in\n%s", pattern, want, text)
				}
			}
		}
		for _, id := range ids {
			text = withExclude(text, id, "")
		}
		if text != original {
			t.Fatalf("got back %q from %q", text, original)
		}
	})
}

func TestExcludeAfterOurLineWasDeleted(t *testing.T) {
	header, _, _ := strings.Cut(withExclude("", "a", "/ours"), "\n")
	if got := withExclude(header+"\n/theirs\n", "a", ""); got != "/theirs\n" {
		t.Errorf("got %q", got)
	}
}
