package supervise

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// branchMark is set for the offer command, so that a harness which it starts
	// in the same checkout does not take itself for the primary.
	branchMark   = "PERIMETER_BRANCH"
	offerTimeout = 10 * time.Minute
	keptOutcomes = 200
	listOutcomes = 20
)

// What the branch may make of a wake.
const (
	declined = "declined"
	silent   = "silent"
	routine  = "routine"
	forUser  = "user"
)

// outcome is the last line that the offer command prints, and what we add to it.
type outcome struct {
	Outcome string `json:"outcome"`
	Task    string `json:"task"`
	Summary string `json:"summary"`

	Number int       `json:"number"`
	Time   time.Time `json:"time"`
	Merged bool      `json:"merged"` // the main conversation has had all that it will get
}

// parseOutcome reads "OUTCOME TASK SUMMARY".
func parseOutcome(line string) (o outcome) {
	o.Outcome, line, _ = strings.Cut(line, " ")
	o.Task, line, _ = strings.Cut(strings.TrimSpace(line), " ")
	o.Task, o.Summary = clip(o.Task), clip(strings.TrimSpace(line))
	return o
}

func (o outcome) String() string {
	return cmp.Or(o.Task, "fleet") + ": " + o.Summary
}

func (s *supervisor) branches() bool {
	return s.Offer != "" && s.branched
}

// offer gives the branch a wake, and reports whether it took it.
func (r *resident) offer(ctx context.Context, lines []string) bool {
	out, exit, trouble := r.ask(ctx, offerTimeout, job{
		script: r.Offer, stdin: strings.Join(lines, "\n") + "\n", env: []string{branchMark + "=1"},
	})
	o := parseOutcome(lastLine(out))
	switch {
	case exit != 0:
		r.log("offer " + trouble)
		return false
	case o.Outcome == declined:
		return false
	case o.Outcome != silent && (o.Outcome != routine && o.Outcome != forUser || o.Summary == ""):
		r.log("offer printed no outcome: " + clip(lastLine(out)))
		return false
	}
	r.edit(func(l *ledger) { l.store(o) })
	r.merge(ctx)
	return true
}

func (l *ledger) store(o outcome) {
	o.Number, o.Time, o.Merged = 1, time.Now(), o.Outcome == silent
	if n := len(l.Outcomes); n > 0 {
		o.Number = l.Outcomes[n-1].Number + 1
	}
	l.Outcomes = slices.DeleteFunc(append(l.Outcomes, o), func(old outcome) bool {
		return old.Merged && old.Number <= o.Number-keptOutcomes
	})
}

// mergeOutcomes passes on the outcomes that an earlier session did not live to.
func (r *resident) mergeOutcomes(ctx context.Context) {
	if r.branches() && put(ctx, r.line, struct{}{}) {
		r.merge(ctx)
		<-r.line
	}
}

// merge shows the main conversation each stored outcome that it has not seen.
func (r *resident) merge(ctx context.Context) {
	for _, o := range r.outcomes() {
		if o.Merged {
			continue
		}
		op, text := opNote, "⛵ "+o.String()
		if o.Outcome == forUser {
			op, text = opWake, r.wrap(r.outcomeMessage(o))
		}
		if !r.send(ctx, op, text, nil) {
			return
		}
		r.edit(func(l *ledger) {
			if i := slices.IndexFunc(l.Outcomes, func(stored outcome) bool { return stored.Number == o.Number }); i >= 0 {
				l.Outcomes[i].Merged = true
			}
		})
	}
}

func (r *resident) outcomes() (all []outcome) {
	r.edit(func(l *ledger) { all = slices.Clone(l.Outcomes) })
	return all
}

func (r *resident) listOutcomes() string {
	all := r.outcomes()
	var lines []string
	for _, o := range all[max(0, len(all)-listOutcomes):] {
		lines = append(lines, fmt.Sprintf("%d. %s [%s] %s", o.Number, o.Time.UTC().Format(time.RFC3339), o.Outcome, o))
	}
	return cmp.Or(strings.Join(lines, "\n"), "The branch has handled no wake yet.")
}
