package install

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/policy"
)

// Tracked examines the registrations that a policy keeps in its repository,
// if dir is in that checkout.
func Tracked(ctx context.Context, f *policy.File, dir string) []Report {
	root := change.Resolve(gen.TrackedRoot(f))
	if root != gen.CheckoutOr(change.Resolve(dir)) {
		return nil
	}
	git, _ := findCheckout(ctx, root) // one that git cannot read ignores nothing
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
			if note := t.Untrusted(func(name string) []byte { return readSetting(root, name).Data }); note != "" {
				report.Notes = append(report.Notes, note)
			}
			if ignored, _ := git.ignores(ctx, filepath.Join(root, h.Tracked)); ignored && git.top != "" {
				report.Notes = append(report.Notes, "git ignores "+h.Tracked+", so no clone is guarded until you run git add -f on it")
			}
			reports = append(reports, report)
		}
	}
	return reports
}

// HasTracked reports whether the checkout around dir holds a tracked registration.
func HasTracked(dir string) bool {
	root := gen.CheckoutOr(change.Resolve(dir))
	return slices.ContainsFunc(gen.Harnesses, func(h *gen.Harness) bool {
		data, _ := change.Read(filepath.Join(root, h.Tracked))
		return gen.HoldsTracked(data)
	})
}
