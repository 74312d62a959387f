package install

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/build"
	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/shell"
	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/settings"
)

// Status is the health of a guard.
type Status string

// A guard that is Outdated still works, by the policy that it was made from.
const (
	Current  Status = "current"
	Outdated Status = "outdated"
	Broken   Status = "broken"
)

// Report is the health of one guard: an install, or a tracked registration.
type Report struct {
	Status   Status   `json:"status"`
	Root     string   `json:"root"`
	Harness  string   `json:"harness"`
	Profile  string   `json:"profile"`
	Task     string   `json:"task,omitempty"`
	Tracked  bool     `json:"tracked,omitempty"`
	Policy   string   `json:"policy"`
	Problems []string `json:"problems,omitempty"`
	Remedy   string   `json:"remedy,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

// add records a problem, if there is one. The first remedy of the worst stands.
func (r *Report) add(status Status, problem error, remedy string) {
	if problem == nil {
		return
	}
	r.Problems = append(r.Problems, problem.Error())
	if r.Status != Broken && r.Status != status {
		r.Status, r.Remedy = status, remedy
	}
}

// Doctor examines the installs of a checkout, and changes nothing. Records
// that cannot be read are in the error.
func (h Home) Doctor(ctx context.Context, root string) ([]Report, error) {
	return h.doctor(ctx, func() ([]*Record, error) { return h.records(change.Resolve(root)) })
}

// DoctorAll is [Home.Doctor] for every checkout.
func (h Home) DoctorAll(ctx context.Context) ([]Report, error) { return h.doctor(ctx, h.all) }

func (h Home) doctor(ctx context.Context, list func() ([]*Record, error)) ([]Report, error) {
	unlock, err := lock(string(h)) // or an install at work would look broken
	if err != nil {
		return nil, err
	}
	defer unlock()
	records, err := list()
	slices.SortStableFunc(records, func(a, b *Record) int { return strings.Compare(a.Root, b.Root) })
	keys := policyKeys{}
	reports := []Report{}
	for _, r := range records {
		reports = append(reports, h.examine(ctx, r, keys))
	}
	return reports, err
}

func (h Home) examine(ctx context.Context, r *Record, keys policyKeys) Report {
	report := Report{Status: Current, Root: r.Root, Harness: r.Harness, Profile: r.Profile, Task: r.Task, Policy: r.Policy}
	if _, err := os.Stat(r.Root); err != nil {
		report.add(Broken, fmt.Errorf("the checkout %s is gone", r.Root), gen.ShellWords("perimeter", "uninstall", "--root", r.Root))
		return report
	}
	report.add(Broken, r.Checker.Check(), r.Again)
	for _, file := range r.Files {
		report.add(Broken, file.check(), r.Again)
	}
	if info, err := os.Stat(r.failedMark()); err == nil {
		report.Notes = append(report.Notes, "at "+info.ModTime().Format(time.DateTime)+" the checker could not run, and a call went unchecked")
	}
	gates := []string{r.Gate}
	if m := r.Merged; m != nil {
		fragment := combined(append(h.sharers(r), r))
		report.add(Broken, checkMerged(m.Name, fragment, h.owner(m)), r.Again)
		if m.User {
			gates = append(gates, fragment.Hooks[0].Handler.Line())
		}
	}
	report.checkSwitches(r.harness())
	for _, gate := range gates {
		if report.Status != Broken {
			report.add(Broken, probe(ctx, r.harness(), r.Root, gate), r.Again)
		}
	}
	report.add(Outdated, keys.check(r), r.Again)
	return report
}

func (r *Report) checkSwitches(h *gen.Harness) {
	for _, off := range switchesOff(h, r.Root) {
		problem := fmt.Errorf("disabled: %s", off.text)
		if off.pinned && !r.Tracked {
			problem = fmt.Errorf("%w, so only a launch with install's arguments is guarded", problem)
		}
		r.add(Broken, problem, "mend that setting")
	}
}

func (f File) check() error {
	switch data, err := change.Read(f.Path); {
	case err != nil:
		return err
	case data == nil:
		return fmt.Errorf("%s is missing", f.Path)
	case digest(data) != f.Digest:
		return fmt.Errorf("%s was edited", f.Path)
	}
	return nil
}

// checkMerged reports a settings file whose hooks are not the fragment's.
func checkMerged(path string, fragment settings.Fragment, own settings.Owner) error {
	data, err := change.Read(path)
	if err != nil {
		return err
	}
	doc, err := settings.Parse(path, data)
	switch {
	case err != nil:
		return err
	case data == nil:
		return fmt.Errorf("%s is missing", path)
	case len(doc.Lines(own)) == 0:
		return fmt.Errorf("the guard is missing from %s", path)
	}
	if err := doc.Merge(fragment, own); err != nil || !bytes.Equal(doc.Bytes(), data) {
		return fmt.Errorf("the guard was edited in %s", path)
	}
	return nil
}

// policyKeys holds the checker key that each policy file gives now, or "" for
// one that does not load.
type policyKeys map[string]string

func (keys policyKeys) check(r *Record) error {
	key, known := keys[r.Policy]
	if !known {
		if file, err := policy.Load(r.Policy); err == nil {
			key, _ = build.Key(file.Compiled)
		}
		keys[r.Policy] = key
	}
	switch key {
	case r.Checker.Key:
		return nil
	case "":
		return fmt.Errorf("its policy %s is missing or has mistakes", r.Policy)
	}
	return fmt.Errorf("stale: %s or perimeter itself has changed since the install", r.Policy)
}

// Tracked examines the registrations that a policy keeps in its repository,
// if dir is in that checkout.
func Tracked(ctx context.Context, f *policy.File, dir string) []Report {
	root := change.Resolve(gen.TrackedRoot(f))
	if dir = change.Resolve(dir); root != cmp.Or(shell.Checkout(shell.Machine{}, dir), dir) {
		return nil
	}
	var reports []Report
	for _, h := range gen.Harnesses {
		for _, t := range gen.TrackedTargets(f, h) {
			report := Report{Status: Current, Root: root, Harness: h.Name, Profile: t.Profile.Name, Tracked: true, Policy: f.Path}
			drift, err := gen.CompareTracked(f, h)
			report.add(Broken, err, "mend that file")
			for _, d := range drift {
				report.add(Broken, fmt.Errorf("%s is %s", d.Path, d.Kind()), gen.ShellWords("perimeter", "generate", "-f", f.Path))
			}
			report.checkSwitches(h)
			report.add(Broken, probe(ctx, h, root, t.Gate()), t.Remedy)
			reports = append(reports, report)
		}
	}
	return reports
}

const probeTimeout = 10 * time.Second

// probe runs a registered line as the harness would, with a call that every
// working guard denies.
func probe(ctx context.Context, h *gen.Harness, root, line string) error {
	payload, err := json.Marshal(map[string]any{
		"hook_event_name": harness.Lookup(h.Name).EventFor(harness.BeforeTool),
		"tool_name":       engine.ProbeTool,
		"tool_input":      struct{}{},
		"cwd":             root,
		"workspace_roots": []string{root},
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = root, bytes.NewReader(payload), time.Second
	cmd.Env = append(cmd.Environ(), "CLAUDE_PROJECT_DIR="+root, "CURSOR_PROJECT_DIR="+root)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, _ := cmd.Output() // a deny may have any status
	if bytes.Contains(stdout, []byte("["+engine.ProbeTool+"]")) {
		return nil
	}
	said, _, _ := strings.Cut(strings.TrimSpace(stderr.String()+string(stdout)), "\n")
	return fmt.Errorf("the registered command does not judge calls: it said %q", said)
}
