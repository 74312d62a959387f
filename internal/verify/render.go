package verify

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/markdown"
	"github.com/perimeter/perimeter/internal/term"
)

// table returns the matrix of the harnesses that ran, with a heading row.
func (r *Report) table() (rows [][]string) {
	ran := slices.DeleteFunc(slices.Clone(r.Harnesses), func(h *Result) bool { return len(h.Checks) == 0 })
	if len(ran) == 0 {
		return nil
	}
	add := func(title string, cell func(*Result) string) {
		row := []string{title}
		for _, h := range ran {
			row = append(row, cell(h))
		}
		rows = append(rows, row)
	}
	add("", func(h *Result) string { return h.Harness })
	add("version", func(h *Result) string { return h.Version })
	for i, check := range ran[0].Checks {
		add(check.Name, func(h *Result) string { return h.Checks[i].Status.cell() })
	}
	return rows
}

func (s Status) cell() string {
	if s == Fail {
		return "FAIL"
	}
	return string(s)
}

// A remark is a sentence about a harness, with the line that it speaks of.
type remark struct {
	text, line string
}

// headline sums up one harness.
func (h *Result) headline() string {
	text := strings.TrimSpace(h.Harness+" "+h.Version) + ": " + h.Status.cell()
	if h.Cause != "" {
		text += ": " + h.Cause
	}
	return text
}

// remarks says what went wrong or changed, and what to do about it.
func (h *Result) remarks() (remarks []remark) {
	update := fmt.Sprintf("'perimeter verify --harness %s --update'", h.Harness)
	var lock Check
	for i, check := range h.Checks {
		if check.Name == lockCheck {
			lock = check
		}
		if check.Status != Fail && check.Status != Unverified {
			continue
		}
		// One fault, such as a harness that hangs, fails many checks.
		same := func(other Check) bool { return other.Detail == check.Detail }
		if slices.IndexFunc(h.Checks, same) == i {
			var names []string
			for _, other := range h.Checks {
				if same(other) {
					names = append(names, other.Name)
				}
			}
			remarks = append(remarks, remark{text: strings.Join(names, ", ") + ": " + check.Detail})
		}
	}
	var gone []string
	for _, change := range h.Changes {
		if change.Kind == Gone {
			gone = append(gone, change.Tool+" ("+change.Detail+")")
			continue
		}
		remarks = append(remarks, remark{text: change.Tool + ": " + change.Detail})
		if lock.Status == Fail && change.PolicyLine != "" {
			remarks = append(remarks, remark{"  to classify it yourself, check this guess and add it under the policy's tools key:", change.PolicyLine})
		}
		if lock.Status == Fail {
			remarks = append(remarks, remark{"  its line for " + LockName + ":", change.LockLine})
		}
	}
	if gone != nil && h.Cause == "" {
		remarks = append(remarks, remark{text: "gone, which does no harm: " + strings.Join(gone, ", ")})
	}
	switch {
	case lock.Status == Fail && h.Cause == "":
		remarks = append(remarks, remark{text: "To accept these changes, run " + update + "."})
	case h.Status == Pass && h.Locked != h.Version:
		remarks = append(remarks, remark{text: fmt.Sprintf("%s records %s; %s records this one.", LockName, cmp.Or(h.Locked, "no version of it"), update)})
	}
	return remarks
}

// WriteText prints the report for a terminal.
func (r *Report) WriteText(w io.Writer) {
	colors := term.Colors(w)
	paints := map[string]func(string) string{
		Pass.cell(): colors.Green, Fail.cell(): colors.Red, Unverified.cell(): colors.Yellow, Skipped.cell(): colors.Dim,
	}
	rows := r.table()
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			widest := slices.MaxFunc(rows, func(a, b []string) int { return len(a[i]) - len(b[i]) })[i]
			padding := strings.Repeat(" ", len(widest)-len(cell)+2)
			if paint := paints[cell]; paint != nil {
				cell = paint(cell)
			}
			line.WriteString(cell + padding)
		}
		fmt.Fprintln(w, strings.TrimRight(line.String(), " "))
	}
	if rows != nil {
		fmt.Fprintln(w)
	}
	for _, h := range r.Harnesses {
		fmt.Fprintln(w, paints[h.Status.cell()](term.Escape(h.headline())))
		for _, remark := range h.remarks() {
			fmt.Fprintln(w, "  "+term.Escape(remark.text))
			if remark.line != "" {
				fmt.Fprintln(w, "      "+colors.Bold(term.Escape(remark.line)))
			}
		}
	}
	if r.Updated {
		fmt.Fprintln(w, "Updated", LockName)
	}
}

// WriteMarkdown prints the report as a record for a pull request.
func (r *Report) WriteMarkdown(w io.Writer) {
	fmt.Fprintf(w, "## perimeter verify\n\nRun on %s by perimeter %s, %s.\n", r.Date, r.Perimeter, r.Platform)
	if rows := r.table(); rows != nil {
		fmt.Fprint(w, strings.ReplaceAll(markdown.Table(rows[0], rows[1:]), Fail.cell(), "**"+Fail.cell()+"**"))
	}
	fmt.Fprintln(w)
	// A harness's output and the names of its tools must stay text.
	for _, h := range r.Harnesses {
		fmt.Fprintln(w, "-", markdown.Text(h.headline()))
		for _, remark := range h.remarks() {
			fmt.Fprintln(w, "  -", markdown.Text(strings.TrimSpace(remark.text+" "+remark.line)))
		}
	}
}
