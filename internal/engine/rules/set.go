// Package rules turns a call's effects into a verdict.
//
// A [Set] is plain data with no maps or functions, so that a generated checker
// holds it as static tables and a snapshot holds it as JSON.
package rules

import "github.com/perimeter/perimeter/internal/engine/shell"

// Set is everything that decides a verdict.
type Set struct {
	Vars     []Var
	Profiles []Profile       // the first is the default
	Programs []shell.Program // tried before the built-in table
}

// Var names a template. A template is text with $name, ${name} and
// ${name:-default}, and may start with ~. A name is a Var, one of checkout
// (the guarded one), main (its main checkout) and root, or an environment
// variable. Scopes start at root: the checkout, unless a Var of that name moves it.
type Var struct {
	Name, Value string
}

// Profile is an ordered list of rules; the first that matches wins.
type Profile struct {
	Name    string
	OnError Action // Allow or Deny
	Rules   []*Rule
}

// Action is what a verdict asks of the harness. A larger one is stricter.
type Action uint8

// The actions, from the weakest.
const (
	Allow Action = iota
	Log
	Ask
	Deny
)

// String returns the action as a policy spells it.
func (a Action) String() string {
	return [...]string{"allow", "log", "ask", "deny"}[a]
}

// Rule matches calls. Tool, Run, Read, Write, Push and Unparsable are
// alternatives.
type Rule struct {
	Name   string
	Code   string // the reason code, if it is not Name
	Action Action
	Scope  *Scope // nil: everywhere
	Escape string // an environment variable whose value 1 lifts the rule

	Tool   *ToolMatch
	Remove []Removal

	Run   []Pattern
	As    shell.Position // if not zero, a run must have one of these
	After []Pattern      // setup steps that do not make a run Bundled
	In    []string       // if not empty, path templates of which one holds a run's directory

	// Path templates. Without a slash, a glob on the file's own name; else a
	// glob on its path, which starts at the root unless it is absolute.
	Read, Write []string
	Push        []string // globs on the destination branch
	Unparsable  []string // globs on the words of text that is not shell

	// Except cancels the effects that it matches. For a path or a branch,
	// a pattern's Text is the glob.
	Except []Pattern

	Messages []Message // the first that applies is used
}

// Reason returns the rule's reason code.
func (r *Rule) Reason() string {
	if r.Code != "" {
		return r.Code
	}
	return r.Name
}

// Message is what the agent is told. In Text, {tool} is the tool's name and
// {match} the stem, command, path or branch that matched.
type Message struct {
	IfExists string // a path template; empty: always
	Text     string
}

// ToolMatch matches a tool by name or class, and never an MCP tool, except
// through Names. Contains and Exempt hold names as [NormalizeTool] gives them.
type ToolMatch struct {
	Names    []string // globs on the name as the harness spells it
	Contains []string
	Classes  []Class
	Exempt   []Exemption
}

// Exemption is a list of whole tool names that a ToolMatch lets through.
type Exemption struct {
	Label   string
	Harness string // empty: every harness
	Tools   []string
}

// Removal takes tools out of the schema that one harness shows its model.
type Removal struct {
	Harness string
	Tools   []string
}

// Scope says in which checkouts a rule is active: all of its own conditions
// hold, and one of Any if there are some. Paths are templates from the root.
type Scope struct {
	Name     string
	Has      []string // paths that exist; with a final slash, as directories
	Checkout string   // "plain", "linked" or empty
	Marker   string   // a regular file whose first line is a name
	Any      []Scope
}

// Profile returns the named profile, the first one for "", or nil.
func (s *Set) Profile(name string) *Profile {
	for i := range s.Profiles {
		if name == "" || s.Profiles[i].Name == name {
			return &s.Profiles[i]
		}
	}
	return nil
}
