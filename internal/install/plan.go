package install

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/change"
)

// plan is what an install will write, besides its record.
type plan struct {
	private  []gen.File // outside the working tree
	plugin   gen.File   // in the checkout, if the harness takes one
	link     string     // what the plugin is a symlink to, if it is one
	settings []byte     // the record's merged file
}

// plan decides on every file and completes the record and the result.
// local is the project file, or "" if there is none to write.
func (in *installer) plan(t *gen.Target, local string) (*plan, error) {
	r := in.record
	launch, err := t.Launch(in.site(local))
	if err != nil {
		return nil, err
	}
	p := &plan{private: append([]gen.File{in.task}, launch.Files...), link: launch.Link}
	if t.Failed != "" {
		script, err := in.home.failedFile(r)
		if err != nil {
			return nil, err
		}
		p.private = append(p.private, script)
	}
	if in.Harness.RunsCommands() {
		err = in.planSettings(p, t, local)
	} else if local != "" {
		err = in.planPlugin(p, t, local)
	}
	if err != nil {
		return nil, err
	}

	if in.previous != nil {
		r.Folders = in.previous.Folders
	}
	var shown []string
	if r.Merged != nil {
		shown = append(shown, r.Merged.Name)
		r.noteFolders(r.Merged.Path)
	}
	if p.plugin.Path != "" {
		r.noteFolders(p.plugin.Path)
		r.Files = append(r.Files, File{p.plugin.Path, digest(p.plugin.Data)})
	}
	for _, file := range p.private {
		r.Files = append(r.Files, File{file.Path, digest(file.Data)})
	}
	for _, file := range r.Files {
		shown = append(shown, file.Path)
	}
	r.Gate = t.Gate()
	r.Launch = digest(fmt.Append(nil, launch.Args, r.Files, t.Fragment(), t.Remove))

	in.result.Args, in.result.Env = append([]string{}, launch.Args...), launch.Env
	in.result.Files, in.result.Checker, in.result.Required = shown, r.Checker.Path(), launch.Required
	if len(shown) == len(p.private) && launch.Required == "" {
		in.result.Required = "no project file registers the guard"
	}
	return p, nil
}

func (in *installer) site(local string) gen.Site {
	r := in.record
	return gen.Site{Root: r.Root, Dir: r.dir, Lasting: r.lastingFile(), Local: local != "", Unattended: in.Task != "", Getenv: os.Getenv}
}

func (r *Record) noteFolders(path string) {
	for _, dir := range change.MissingFolders(path) {
		if !slices.Contains(r.Folders, dir) {
			r.Folders = append(r.Folders, dir)
		}
	}
}

func (in *installer) planSettings(p *plan, t *gen.Target, local string) (err error) {
	var m *Merge
	switch h := in.Harness; {
	case local != "":
		m = &Merge{Name: filepath.Join(in.Root, h.Local), Path: local, Fragment: t.LocalFragment(in.site(local))}
	case h.User != nil:
		name, err := h.User.Locate(os.Getenv)
		if err != nil {
			return err
		}
		m = &Merge{Name: name, Path: change.Resolve(name), Fragment: t.Fragment(), User: true}
		in.note("registered at user level in " + name + ", where it is inert outside installed roots")
	default:
		return nil
	}
	if old := in.previous; old != nil && old.Merged != nil && old.Merged.Path == m.Path {
		m.Backup = old.Merged.Backup
	}
	in.record.Merged = m
	p.settings, err = in.home.planMerge(in.record)
	return err
}

func (in *installer) planPlugin(p *plan, t *gen.Target, local string) (err error) {
	if _, err := os.Stat(local); err == nil && !in.previous.wrote(local) && !gen.Generated(local) {
		return fmt.Errorf("%s is in the way, and perimeter did not write it", local)
	}
	p.plugin.Path = local
	p.plugin.Data, err = t.Bundle()
	return err
}

// apply writes the files, each before any that refers to it.
func (in *installer) apply(p *plan) error {
	r, batch := in.record, &in.batch
	if err := in.dropOutdated(); err != nil {
		return err
	}
	if err := errors.Join(r.save(batch), batch.Remove(r.failedMark())); err != nil {
		return err
	}
	for _, file := range p.private {
		if err := batch.Write(file.Path, file.Data, 0o600); err != nil {
			return err
		}
	}
	switch {
	case r.Merged != nil:
		change.Sweep(r.Merged.Path)
		return batch.Write(r.Merged.Path, p.settings, 0o666)
	case p.plugin.Path == "":
		return nil
	case p.link != "":
		return batch.Link(p.plugin.Path, p.link)
	}
	change.Sweep(p.plugin.Path)
	return batch.Write(p.plugin.Path, p.plugin.Data, 0o666)
}

// dropOutdated removes what the previous install wrote and this one will not.
func (in *installer) dropOutdated() error {
	old, r := in.previous, in.record
	if old == nil {
		return nil
	}
	for _, file := range old.Files {
		if old.holds(file.Path) && !r.wrote(file.Path) {
			if err := in.batch.Remove(file.Path); err != nil {
				return err
			}
		}
	}
	if old.Merged != nil && (r.Merged == nil || r.Merged.Path != old.Merged.Path) {
		return in.home.unmerge(&in.batch, old)
	}
	return nil
}
