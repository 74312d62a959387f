package policy

import "strings"

// The limits on a policy with all the files that it uses. Together they bound
// the time and memory of a load.
const (
	maxSize   = 4 << 20
	maxValues = 250_000 // keys included
	maxFiles  = 200     // whatever links lead back to them

	// What aliases, like or braces may make of it, counted as in [node.size].
	maxExpandedSize = 16 << 20
	nodeCost        = 64
)

// The limits on one pattern, which is matched by trying each of its choices.
const (
	maxPatternSize   = 4096 // as of a path
	maxChoices       = 4096
	maxSubstitutions = 8
)

// estimateValues tells from YAML's punctuation about how many nodes the parser
// would make. It takes some hundred bytes for each, and cannot be stopped.
func estimateValues(text string) (n int) {
	for i := range len(text) {
		isIndicator := i+1 == len(text) || text[i+1] <= ' ' || text[i+1] >= 0x80 // some line breaks are not ASCII
		switch c := text[i]; {
		case c == ',', c == '[', c == '{', c == '-' && isIndicator:
			n++
		case (c == ':' || c == '?') && isIndicator:
			n += 2
		}
	}
	return n
}

// checkCost refuses a pattern that could make every call slow to judge.
func checkCost(pattern string) error {
	switch {
	case len(pattern) > maxPatternSize:
		return advise("split it", "a pattern has at most %d bytes", maxPatternSize)
	case strings.Count(pattern, "$(") > maxSubstitutions:
		return advise("split it", "a pattern has at most %d of $( )", maxSubstitutions)
	case choices(pattern) > maxChoices:
		return advise("use * in place of some braces", "a pattern's braces give at most %d choices", maxChoices)
	}
	return nil
}

// choices counts the texts that a pattern's braces stand for, to just past [maxChoices].
func choices(pattern string) int {
	type group struct{ before, closed int } // the choices ahead of it, and of its finished alternatives
	var open []group
	count := 1
	for _, r := range pattern {
		switch last := len(open) - 1; {
		case r == '{':
			open, count = append(open, group{before: count}), 1
		case r == ',' && last >= 0:
			open[last].closed, count = open[last].closed+count, 1
		case r == '}' && last >= 0:
			open, count = open[:last], open[last].before*(open[last].closed+count)
		}
		if count > maxChoices {
			break
		}
	}
	return count
}
