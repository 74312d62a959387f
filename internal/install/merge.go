package install

import (
	"cmp"
	"slices"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/settings"
)

// Merge is an install's part in a settings file that is the user's.
type Merge struct {
	Name     string // where the harness looks for it
	Path     string // the same, with symlinks resolved
	Fragment settings.Fragment
	User     bool `json:",omitempty"` // the file is the harness's user-level one
	Backup   Backup
}

// Backup can give a settings file back as it was.
type Backup struct {
	Original []byte           // nil if there was no file
	Added    []settings.Value `json:",omitempty"`
	// Residue is a digest of the merged file with the guard taken out again.
	// While that holds, nobody else has changed the file.
	Residue string
}

// without returns the file with no guard in it, or nil for no file.
func (b Backup) without(path string, current []byte, own settings.Owner) ([]byte, error) {
	doc, err := settings.Parse(path, current)
	if err != nil || current == nil {
		return nil, err
	}
	if len(doc.Lines(own)) == 0 {
		return current, nil // never merged, or replaced since
	}
	doc.Strip(own, b.Added)
	switch {
	case digest(doc.Bytes()) == b.Residue:
		return b.Original, nil
	case doc.Empty() && b.Original == nil:
		return nil, nil
	}
	return doc.Bytes(), nil
}

// combined returns what a file holds for the installs that share it.
func combined(records []*Record) settings.Fragment {
	slices.SortFunc(records, func(a, b *Record) int { return cmp.Compare(a.Root, b.Root) })
	all := settings.Fragment{Values: records[0].Merged.Fragment.Values}
	var routes []gen.Route
	for _, r := range records {
		all.Hooks = append(all.Hooks, r.Merged.Fragment.Hooks...)
		routes = append(routes, gen.Route{Root: r.Root, Hooks: r.Merged.Fragment.Hooks})
	}
	if records[0].Merged.User {
		all.Hooks = records[0].harness().User.Dispatch(routes)
	}
	return all
}

// planMerge returns r's settings file with its hooks in it, and renews the
// backup that r has taken over from an earlier install.
func (h Home) planMerge(r *Record) ([]byte, error) {
	m, own := r.Merged, h.owner(r.Merged)
	current, doc, err := settings.Read(m.Path)
	if err != nil {
		return nil, err
	}
	others := h.sharers(r, doc)
	if len(others) > 0 {
		m.Backup = others[0].Merged.Backup
	}
	original, err := m.Backup.without(m.Path, current, own)
	if err != nil {
		return nil, err
	}
	bare, err := settings.Parse(m.Path, original)
	if err != nil {
		return nil, err
	}
	fragment := combined(append(others, r))
	if err := doc.Merge(fragment, own); err != nil {
		return nil, err
	}
	merged := doc.Bytes()
	added := bare.Missing(fragment.Values)
	doc.Strip(own, added)
	m.Backup = Backup{Original: original, Added: added, Residue: digest(doc.Bytes())}
	return merged, nil
}

// unmerge takes r's hooks out of its settings file. It never makes that file.
func (h Home) unmerge(batch *change.Batch, r *Record) error {
	m, own := r.Merged, h.owner(r.Merged)
	change.Sweep(m.Path)
	current, doc, err := settings.Read(m.Path)
	if err != nil || current == nil {
		return err
	}
	if others := h.sharers(r, doc); len(others) > 0 {
		if err := doc.Merge(combined(others), own); err != nil {
			return err
		}
		return batch.Write(m.Path, doc.Bytes(), 0o666)
	}
	restored, err := m.Backup.without(m.Path, current, own)
	switch {
	case err != nil:
		return err
	case restored == nil:
		return batch.Remove(m.Path)
	}
	return batch.Write(m.Path, restored, 0o666)
}
