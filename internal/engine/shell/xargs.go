package shell

import (
	"slices"
	"strings"
)

// xargs runs its command on what is known of its input.
func (w *walker) xargs(c *Command) {
	w.files(c)
	input := w.input()
	if c.has("--arg-file") {
		input = unknown
	}
	run := func(argv []word) {
		w.subshell(Wrapped, func() {
			w.stdin = nil
			w.spend(len(joined(argv).text) / bytesPerStep)
			w.run(argv, c)
		})
	}
	placeholder, replaces := c.value("-I")
	if value, ok := c.value("--replace"); ok {
		placeholder, replaces = value, true
	}
	if placeholder == "" {
		placeholder = "{}"
	}
	items := strings.Fields(input)
	if replaces {
		items = strings.Split(strings.TrimSpace(input), "\n")
	}
	switch {
	case len(c.rest) == 0:
		w.emit(strings.Join(items, " ") + "\n")
	case replaces:
		for _, item := range items {
			if w.spend(len(c.rest)) {
				run(substituted(c.rest, placeholder, item))
			}
		}
	default:
		argv := slices.Clip(c.rest)
		for _, item := range items {
			argv = append(argv, word{strings.Trim(item, `"'`), c.rest[len(c.rest)-1].span})
		}
		if count, _ := c.value("--max-args"); count == "1" && len(items) > 1 {
			for _, item := range argv[len(c.rest):] {
				run(append(slices.Clip(c.rest), item))
			}
			return
		}
		run(argv)
	}
}

func substituted(words []word, placeholder, value string) []word {
	out := slices.Clone(words)
	for i := range out {
		if count := strings.Count(out[i].text, placeholder); count*len(value) <= MaxCommand {
			out[i].text = strings.ReplaceAll(out[i].text, placeholder, value)
		}
	}
	return out
}
