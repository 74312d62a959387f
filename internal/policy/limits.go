package policy

import (
	"strings"

	"github.com/perimeter/perimeter/internal/engine/rules"
)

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

// The limits on what a loaded policy holds, which bound generate, test and diff.
const (
	maxProfiles = 100
	maxRules    = 12_000
	maxListed   = 50_000 // rules, counted once for each profile
	maxExamples = 30_000
	// MaxTrials bounds the examples, each counted once for every pattern that it is tried on.
	MaxTrials = 20_000_000
)

// checkCounts reports the profile or rule with which a policy passes a limit.
func (l *loader) checkCounts(d *document, file *File) {
	within := func(at *node, count, limit int, what string) bool {
		if count > limit {
			l.report(at, "use globs in place of long lists, or split the policy", "a policy has at most %d %s", limit, what)
		}
		return count <= limit
	}
	var listed, examples, trials int
	for i, profile := range file.Compiled.Rules.Profiles {
		listed += len(profile.Rules)
		if at := d.profiles[i].name; !within(at, i+1, maxProfiles, "profiles") || !within(at, listed, maxListed, "rules in all its profiles together") {
			return
		}
	}
	for i, rule := range file.Rules {
		examples, trials = examples+len(rule.Examples), trials+len(rule.Examples)*Patterns(rule.Rule)
		if at := d.rules[i].name; !within(at, i+1, maxRules, "rules") || !within(at, examples, maxExamples, "examples") ||
			!within(at, trials, MaxTrials, "pairs of an example and a pattern of its rule") {
			return
		}
	}
}

// Patterns counts what a call may be compared with under some rules.
func Patterns(all ...*rules.Rule) (n int) {
	for _, r := range all {
		n += 1 + len(r.Run) + len(r.Read) + len(r.Write) + len(r.Push) + len(r.Except)
	}
	return n
}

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
