package review

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/perimeter/perimeter/internal/markdown"
	"github.com/perimeter/perimeter/internal/term"
)

func (r *Report) summary() string {
	if len(r.Changes) == 0 {
		return "No change in meaning."
	}
	counts := fmt.Sprintf("%d looser, %d tighter, %d neutral.", r.Count(Looser), r.Count(Tighter), r.Count(Neutral))
	if r.Untried > 0 {
		counts += fmt.Sprintf(" Too many to try: %s.", term.Count(r.Untried, "example"))
	}
	return counts
}

// flipList is a list of flips under its heading.
type flipList struct {
	heading string
	flips   []Flip
}

func (r *Report) flipLists() (lists []flipList) {
	if len(r.Examples) > 0 {
		lists = append(lists, flipList{"Examples whose verdict changes", r.Examples})
	}
	if past := r.Replayed; past != nil {
		lists = append(lists, flipList{fmt.Sprintf("Past calls: %d replayed, %s changed", past.Calls, term.Count(past.Changed, "verdict")), past.Flips})
	}
	return lists
}

// Text returns the report for a terminal.
func (r *Report) Text(colors term.Palette) string {
	paint := map[Direction]func(string) string{Looser: colors.Red, Tighter: colors.Green, Neutral: colors.Dim}
	var out strings.Builder
	for i, c := range r.Changes {
		if i == 0 || c.Profile != r.Changes[i-1].Profile {
			heading := "Profile " + c.Profile
			if c.Profile == "" {
				heading = "The whole policy"
			}
			fmt.Fprintln(&out, colors.Bold(heading))
		}
		line := c.What
		if c.Rule != "" {
			line = c.Rule + ": " + line
		}
		if c.Subject != "" {
			line += " `" + c.Subject + "`"
		}
		fmt.Fprintf(&out, "  %s  %s\n", paint[c.Direction](fmt.Sprintf("%-7s", c.Direction)), term.Escape(line))
	}
	for _, list := range r.flipLists() {
		fmt.Fprintln(&out, colors.Bold(list.heading))
		for _, f := range list.flips {
			verdicts := fmt.Sprintf("%-5s -> %-5s", f.Old, f.New)
			source := strings.TrimSuffix(f.Profile+", "+f.Where, ", ")
			fmt.Fprintf(&out, "  %s  %s  %s\n", paint[f.Direction](verdicts), term.Escape(f.Call), colors.Dim("("+term.Escape(source)+")"))
		}
	}
	return out.String() + r.summary() + "\n"
}

// Markdown returns the report for a pull request.
func (r *Report) Markdown() string {
	var out strings.Builder
	title := "Policy changes"
	if r.Looser() {
		title += ": looser"
	}
	fmt.Fprintf(&out, "## %s\n\n%s\n", title, r.summary())
	mark := map[Direction]string{Looser: "**looser**", Tighter: "tighter", Neutral: "neutral"}
	var rows [][]string
	for _, c := range r.Changes {
		what := strings.TrimSpace(markdown.Text(c.What) + " " + markdown.Code(c.Subject))
		rows = append(rows, []string{mark[c.Direction], cmp.Or(markdown.Code(c.Profile), "all"), markdown.Code(c.Rule), what})
	}
	out.WriteString(markdown.Table([]string{"Direction", "Profile", "Rule", "Change"}, rows))
	for _, list := range r.flipLists() {
		rows = nil
		for _, f := range list.flips {
			rows = append(rows, []string{markdown.Code(f.Call), markdown.Code(f.Profile), f.Old, f.New, markdown.Code(f.Rule)})
		}
		fmt.Fprintf(&out, "\n### %s\n%s", list.heading, markdown.Table([]string{"Call", "Profile", "Was", "Is", "Rule"}, rows))
	}
	return out.String()
}
