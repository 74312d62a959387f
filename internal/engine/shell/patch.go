package shell

import "strings"

// patchHeaders are the starts of the lines that name a file which a patch
// changes, in the format of agents' patch tools and in a unified diff.
var patchHeaders = []string{
	"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:", "+++ b/", "--- a/",
}

func (w *walker) patch(text word) {
	native := strings.Contains(text.text, "*** Begin Patch")
	updated := ""
	for line := range strings.Lines(text.text) {
		if !strings.ContainsAny(line[:1], "*+- \t") || native && !strings.Contains(line, "***") {
			continue
		}
		for _, header := range patchHeaders {
			name, ok := strings.CutPrefix(strings.TrimLeft(line, " \t"), header)
			if !ok || native && header[0] != '*' || !w.spend(1) {
				continue
			}
			if header == "*** Move to:" {
				w.touch(Read, word{updated, text.span})
			}
			updated, _, _ = strings.Cut(strings.TrimSpace(name), "\t")
			w.touch(Write, word{updated, text.span})
		}
	}
}
