package policy

import (
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
	"github.com/perimeter/perimeter/internal/engine/supervise"
)

// Version is the newest version of the policy language.
const Version = 1

// extensionPrefix starts a top key that is ignored, and so can hold anchors.
const extensionPrefix = "x-"

// document is a policy as it is written, before its names are looked up.
type document struct {
	version     int
	use         []*node
	vars        []entry[string]
	scopes      []entry[rules.Scope]
	profiles    []entry[profileDraft]
	rules       []entry[ruleDraft]
	programs    []entry[shell.Program]
	tools       []entry[harness.Tool]
	tracked     []Tracked
	supervision *supervise.Config
}

var documentForm = object("the policy", func(d *document) []key {
	return []key{
		versionForm.key("version", &d.version, "The version of the policy language: 1.").required(),
		useForm.key("use", &d.use, "Built-in packs, or files by their path from this one, whose rules this policy takes."),
		tableOf(checkVariable, templateForm).key("vars", &d.vars, "Names for text that paths may hold as $name."),
		tableOf(checkName, scopeForm).key("scopes", &d.scopes, "Conditions on a checkout, which a rule may be limited to."),
		tableOf(checkName, profileForm).key("profiles", &d.profiles, "Lists of rules, one for each kind of agent. The first is the default.").required(),
		tableOf(checkName, ruleForm).key("rules", &d.rules, "Rules by name. One with the name of a used rule adjusts that rule key by key."),
		tableOf(checkProgramNames, programForm).key("programs", &d.programs, "What programs do with their arguments; tried before the built-in table."),
		tableOf(checkToolName, toolForm).key("tools", &d.tools, "What tools are for, by NAME or HARNESS/NAME; tried before the built-in tables."),
		listOf(trackedForm).key("tracked", &d.tracked, "Registrations that generate keeps in the repository's own harness settings."),
		supervisionForm.key("supervision", &d.supervision, "How a fleet's watcher is kept armed."),
	}
})

// Schema returns the JSON Schema of a policy, with a comment as its first key.
func Schema(comment string) ([]byte, error) {
	root := maps.Clone(documentForm.schema)
	root["$comment"] = comment
	root["$schema"] = "http://json-schema.org/draft-07/schema#"
	root["title"] = "perimeter policy"
	root["definitions"] = schema{"scope": scopeForm.schema}
	root["patternProperties"] = schema{"^" + extensionPrefix: schema{"description": "Ignored: a place for YAML anchors."}}
	root["required"] = []string{"version"} // profiles may come from a used file
	data, err := json.MarshalIndent(root, "", "  ")
	return append(data, '\n'), err
}

var versionForm = form[int]{schema{"const": Version}, parsed(func(s string) (int, error) {
	if number, err := strconv.ParseFloat(s, 64); err != nil || number != Version {
		return 0, advise("write 'version: 1'", "%q is not a version of the policy language", s)
	}
	return Version, nil
}).read}

var useForm = listOf(form[*node]{
	schema{"anyOf": []schema{{"enum": Packs()}, {"type": "string", "pattern": "[./]"}}},
	located.read,
})

var harnessForm = oneOf("harness", harness.Names[:]...)

// profileName is the name of one of the policy's profiles.
var profileName = form[string]{text.schema, func(l *loader, n *node) string {
	if located.read(l, n) != nil {
		l.profileUses = append(l.profileUses, n)
	}
	return n.text
}}

// references are the values that a policy gives by name, and link fills in.
// All uses of one name share one value.
type references[T any] struct {
	uses   []*node
	values map[string]*T
}

// named is the name of a T.
func named[T any](in func(*loader) *references[T]) form[*T] {
	return form[*T]{text.schema, func(l *loader, n *node) *T {
		if located.read(l, n) == nil {
			return nil
		}
		r := in(l)
		if r.uses = append(r.uses, n); r.values == nil {
			r.values = map[string]*T{}
		}
		if r.values[n.text] == nil {
			r.values[n.text] = new(T)
		}
		return r.values[n.text]
	}}
}

var (
	scopeRef = named(func(l *loader) *references[rules.Scope] { return &l.scopeUses })
	ruleRef  = named(func(l *loader) *references[rules.Rule] { return &l.ruleUses })
)

var scopeForm = func() (self form[rules.Scope]) {
	nested := form[rules.Scope]{schema{"$ref": "#/definitions/scope"}, func(l *loader, n *node) rules.Scope {
		const deepest = 8
		if l.scopeDepth == deepest {
			l.report(n, "put the choices in one list", "choices nest more than %d deep", deepest)
			return rules.Scope{}
		}
		l.scopeDepth++
		defer func() { l.scopeDepth-- }()
		return self.read(l, n)
	}}
	self = object("a scope", func(s *rules.Scope) []key {
		return []key{
			listOf(templateForm).key("has", &s.Has, "Paths that must exist; with a final slash, as directories."),
			oneOf("kind of checkout", "plain", "linked").key("checkout", &s.Checkout, "A main checkout (plain), or a linked worktree."),
			templateForm.key("marker", &s.Marker, "A regular file whose first line must be a name."),
			listOf(nested).key("any", &s.Any, "Further conditions, of which one must hold."),
		}
	})
	return self
}()

var trackedForm = object("tracked", func(t *Tracked) []key {
	return []key{
		profileName.key("profile", &t.Profile, "The profile that guards every clone.").required(),
		listOf(harnessForm).key("harnesses", &t.Harnesses, "The harnesses to register it with.").required(),
	}
})

func joinWords(words []string) string { return strings.Join(words, " ") }

var programForm = object("a program", func(p *shell.Program) []key {
	forms := convert(listOf(text), func(forms []string) string { return strings.Join(forms, "; ") })
	return []key{
		convert(listOf(text), joinWords).key("options", &p.Options, "Its options, such as '-r|--recursive -f|--file=read'."),
		forms.key("operands", &p.Operands, "The role of each operand, such as 'text read...' or 'command'."),
	}
})

var classForm = oneOf("class", rules.ClassCommand, rules.ClassRead, rules.ClassSearch, rules.ClassWrite, rules.ClassPatch,
	rules.ClassDelegate, rules.ClassObserve, rules.ClassPlan, rules.ClassMCP, rules.ClassOther)

var toolForm = textOr(
	convert(classForm, func(class rules.Class) harness.Tool { return harness.Tool{Class: class} }),
	object("a tool", func(t *harness.Tool) []key {
		fields := convert(listOf(text), joinWords)
		return []key{
			classForm.key("class", &t.Class, "What the tool is for.").required(),
			fields.key("command", &t.Command, "Input fields that hold a shell command."),
			fields.key("dir", &t.Dir, "Input fields that hold the directory in which it runs."),
			fields.key("read", &t.Read, "Input fields that hold a path that it reads."),
			fields.key("write", &t.Write, "Input fields that hold a path that it writes."),
			fields.key("remove", &t.Remove, "Input fields that hold a path that it removes."),
			fields.key("search", &t.Search, "Input fields that hold a path whose files it searches."),
			fields.key("glob", &t.Glob, "Input fields that narrow the search."),
			fields.key("patch", &t.Patch, "Input fields that hold a patch."),
		}
	}),
)
