package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/journal"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/term"
)

// Summary is what one guard makes of all the calls.
type Summary struct {
	Totals
	Denied int `json:"denied"`
	Asked  int `json:"asked"`
	Logged int `json:"logged"`
	Failed int `json:"failed"` // could not be judged; also Denied under on_error: deny
	// RestOnToday counts the verdicts, allows too, that have a [Basis].
	RestOnToday int      `json:"rest_on_today"`
	Rules       []*Tally `json:"rules"` // the busiest first

	mostExamples int
	tallies      map[*rules.Rule]*Tally
}

// Tally is the calls that went to one rule, or that could not be judged.
type Tally struct {
	Rule     string     `json:"rule"`
	Code     string     `json:"code"`
	Action   string     `json:"action"`
	Count    int        `json:"count"`
	Examples []*Example `json:"examples"`

	byCall map[string]*Example
}

// Example is a call, with its credentials masked.
type Example struct {
	Call    string `json:"call"`
	Count   int    `json:"count"`
	Where   string `json:"where"` // the first time
	Dir     string `json:"dir"`
	RestsOn Basis  `json:"rests_on,omitempty"`
	Failure string `json:"failure,omitempty"`
}

// add counts a call by its first outcome.
func (s *Summary) add(call *Judged) {
	o := &call.Outcomes[0]
	if o.RestsOn != "" {
		s.RestOnToday++
	}
	if o.Failure != nil {
		s.Failed++
	}
	switch o.Action {
	case rules.Deny:
		s.Denied++
	case rules.Ask:
		s.Asked++
	case rules.Log:
		s.Logged++
	}
	if o.Code() == "" {
		return
	}

	tally := s.tally(o)
	tally.Count++
	shown := o.Shown()
	if tally.byCall[shown] == nil && len(tally.Examples) < s.mostExamples {
		example := &Example{Call: shown, Where: call.Where(), Dir: strings.Clone(call.Dir), RestsOn: o.RestsOn}
		if o.Failure != nil {
			example.Failure = journal.Mask(o.Failure.Error())
		}
		tally.byCall[shown], tally.Examples = example, append(tally.Examples, example)
	}
	if example := tally.byCall[shown]; example != nil {
		example.Count++
	}
}

func (s *Summary) tally(o *Outcome) *Tally {
	if s.tallies[o.Rule] == nil {
		tally := &Tally{Rule: o.Code(), Code: o.Code(), Action: o.Action.String(), Examples: []*Example{}, byCall: map[string]*Example{}}
		if o.Rule != nil {
			tally.Rule = o.Rule.Name
		}
		s.tallies[o.Rule], s.Rules = tally, append(s.Rules, tally)
	}
	return s.tallies[o.Rule]
}

// Summarize replays the sources under the first guard, and keeps some
// examples of each rule.
func (r *Replayer) Summarize(sources []Source, mostExamples int) *Summary {
	s := &Summary{mostExamples: mostExamples, Rules: []*Tally{}, tallies: map[*rules.Rule]*Tally{}}
	s.Totals = r.Run(sources, s.add)
	slices.SortStableFunc(s.Rules, func(a, b *Tally) int { return cmp.Compare(b.Count, a.Count) })
	return s
}

// Text returns the summary for a terminal.
func (s *Summary) Text(colors term.Palette) string {
	var out strings.Builder
	for _, tally := range s.Rules {
		fmt.Fprintf(&out, "%s: %s (%s)\n", colors.Bold(tally.Rule), term.Count(tally.Count, "call"), colors.Action(tally.Action))
		for _, e := range tally.Examples {
			note := e.Where
			if e.RestsOn != "" {
				note += "; rests on " + string(e.RestsOn)
			}
			if e.Failure != "" {
				note += "; " + e.Failure
			}
			fmt.Fprintf(&out, "%6d  %s\n        %s\n", e.Count, term.Escape(e.Call), colors.Dim(term.Escape(note)))
		}
	}
	fmt.Fprintf(&out, "%s in %s: %d denied, %d asked, %d logged.\n",
		term.Count(s.Calls, "call"), term.Count(s.Files, "transcript"), s.Denied, s.Asked, s.Logged)
	note := func(n int, noun, format string) {
		if n > 0 {
			fmt.Fprintln(&out, colors.Yellow(fmt.Sprintf(format, term.Count(n, noun))))
		}
	}
	note(s.Failed, "call", "on_error decided %s that could not be judged.")
	note(s.Skipped, "line", "Skipped %s: cut off, damaged or too long.")
	note(s.RestOnToday, "verdict", "Today's files or branch decided %s, which may have been different then.")
	note(s.Gone, "call", "The checkout of %s is gone: no scope held there, and git could not be asked.")
	return out.String()
}
