package rules

import "strings"

// ExpandBraces turns a template with {a,b} into one for each alternative.
// The braces of ${name} are left alone.
func ExpandBraces(template string) []string {
	var opens []int
	for i := range len(template) {
		if template[i] == '{' {
			opens = append(opens, i)
		}
		if template[i] != '}' || len(opens) == 0 {
			continue
		}
		open := opens[len(opens)-1]
		opens = opens[:len(opens)-1]
		if open > 0 && template[open-1] == '$' || !strings.Contains(template[open:i], ",") {
			continue
		}
		var all []string
		seen := map[string]bool{}
		for choice := range strings.SplitSeq(template[open+1:i], ",") {
			for _, text := range ExpandBraces(template[:open] + choice + template[i+1:]) {
				if !seen[text] {
					all, seen[text] = append(all, text), true
				}
			}
			if len(all) > maxAlternatives {
				return []string{template} // as a glob it matches the same
			}
		}
		return all
	}
	return []string{template}
}

const maxAlternatives = 256
