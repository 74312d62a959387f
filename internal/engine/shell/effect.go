package shell

// Input is what a tool call asks for. Paths may be relative to Dir.
type Input struct {
	Dir      string // absolute
	Command  string
	Patch    string // in the "*** Begin Patch" format
	Reads    []string
	Writes   []string
	Removes  []string // files or whole directories
	Searches []Search
}

// Search is a search of file contents under Path, which may be a file,
// narrowed by Glob if it is not empty.
type Search struct {
	Path, Glob string
}

// Kind is the kind of an effect.
type Kind uint8

// The kinds of effect.
const (
	Run Kind = iota + 1
	Read
	Write
	Push
	Unparsable
)

// String returns the kind as a policy spells it.
func (k Kind) String() string {
	return [...]string{"", "run", "read", "write", "push", "unparsable"}[k]
}

// Effect is one thing that a call would do.
type Effect struct {
	Kind Kind
	Name string // the program, absolute path, branch or unparsable text
	Dir  string // where it happens
	Span Span

	Command  *Command // of a Run
	Glob     bool     // Name is a pattern for files or branches that were not listed
	NoFollow bool     // a symbolic link is itself the file, as it is to rm and git
	Tree     *Tree    // if a Read or Write also reaches what is under Name
}

// Tree says which of the files under a directory an effect reaches. The zero
// value stands for all that are there.
type Tree struct {
	From     string   // they are those of this directory, which is copied there
	Tracked  bool     // only those that git tracks
	Excluded []string // not those with a name, or a directory, that one of these globs matches
}

var wholeTree Tree

// Span is the range of bytes in the call's command that causes an effect.
// It is empty for a file tool.
type Span struct {
	Start, End int
}

// String describes the effect for a person, such as "run git pull --rebase".
func (e Effect) String() string {
	if e.Command != nil {
		return "run " + e.Command.String()
	}
	return e.Kind.String() + " " + Display(e.Name)
}

// Position is a set of facts about where a program stands in a command.
type Position uint8

// The positions.
const (
	Nested     Position = 1 << iota // in a group, branch, loop, function, substitution or other shell
	Background                      // with &, or behind nohup and its like
	Piped
	Redirected
	Wrapped    // behind a wrapper other than exec or an assignment, or with a substitution
	Bundled    // not the last step, or after a step that is not allowed setup
	Persistent // in the calling shell's own process
	Direct     // not Nested
)

// PositionNames holds a policy's word for each position, from the lowest bit.
var PositionNames = [...]string{
	"nested", "background", "piped", "redirected", "wrapped", "bundled", "persistent", "direct",
}
