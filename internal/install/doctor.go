package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/build"
	"github.com/perimeter/perimeter/internal/change"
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
	if r.Merged != nil {
		fragment, err := h.checkMerged(r)
		if report.add(Broken, err, r.Again); err == nil && r.Merged.User {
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

// checkMerged returns what r's settings file should hold, and fails if it does not.
func (h Home) checkMerged(r *Record) (fragment settings.Fragment, err error) {
	path, own := r.Merged.Name, h.owner(r.Merged)
	data, doc, err := settings.Read(path)
	switch {
	case err != nil:
		return fragment, err
	case data == nil:
		return fragment, fmt.Errorf("%s is missing", path)
	case len(doc.Lines(own)) == 0:
		return fragment, fmt.Errorf("the guard is missing from %s", path)
	}
	fragment = combined(append(h.sharers(r, doc), r))
	if err := doc.Merge(fragment, own); err != nil || !bytes.Equal(doc.Bytes(), data) {
		return fragment, fmt.Errorf("the guard was edited in %s", path)
	}
	return fragment, nil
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
	switch {
	case key == "":
		return fmt.Errorf("its policy %s is missing or has mistakes", r.Policy)
	case r.Release != release():
		return errors.New("stale: another build of perimeter installed it")
	case key != r.Checker.Key:
		return fmt.Errorf("stale: %s or perimeter itself has changed since the install", r.Policy)
	}
	return nil
}
