package gen

import (
	"fmt"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/markdown"
	"github.com/perimeter/perimeter/internal/policy"
)

func editorSchema(*policy.File) ([]File, error) {
	data, err := policy.Schema(Mark)
	return []File{{"perimeter.schema.json", data}}, err
}

// page is a Markdown document under way.
type page struct {
	strings.Builder
}

func (p *page) paragraph(format string, args ...any) { fmt.Fprintf(p, "\n"+format+"\n", args...) }

// item adds a list item of code spans, unless there are none.
func (p *page) item(label string, values ...string) {
	if spans := codes(values...); spans != "" {
		fmt.Fprintf(p, "- %s: %s\n", label, spans)
	}
}

func codes(values ...string) string {
	var spans []string
	for _, value := range values {
		if value != "" {
			spans = append(spans, markdown.Code(value))
		}
	}
	return strings.Join(spans, ", ")
}

// reviewPage shows the policy with its packs filled in. It names no line of
// the policy, so that only a change of meaning changes it.
func reviewPage(f *policy.File) ([]File, error) {
	var p page
	fmt.Fprintf(&p, "<!-- %s -->\n\n# What agents may not do here\n", Mark)
	p.paragraph("Each thing that a call would do goes to the first rule of the profile that matches it, and the\n" +
		"strictest of those rules decides. The guards stop an agent that wanders; they are no sandbox.")
	listed := map[*rules.Rule]bool{}
	for _, profile := range f.Compiled.Rules.Profiles {
		p.profile(f, &profile)
		for _, rule := range profile.Rules {
			listed[rule] = true
		}
	}
	p.paragraph("## Rules")
	for _, rule := range f.Rules {
		if listed[rule.Rule] {
			p.rule(rule)
		}
	}
	p.tables(f)
	p.coverage(f)
	return []File{{"PERIMETER.md", []byte(p.String())}}, nil
}

func (p *page) profile(f *policy.File, profile *rules.Profile) {
	p.paragraph("## Profile %s", markdown.Code(profile.Name))
	p.paragraph("When a call cannot be judged: **%s**.", profile.OnError)
	var rows [][]string
	for _, rule := range profile.Rules {
		where := "everywhere"
		if rule.Scope != nil {
			where = markdown.Code(rule.Scope.Name)
		}
		rows = append(rows, []string{markdown.Code(rule.Name), rule.Action.String(), where, markdown.Code(rule.Escape)})
	}
	p.WriteString(markdown.Table([]string{"Rule", "Action", "Scope", "Escape"}, rows))
	rows = nil
	for _, signal := range f.Compiled.Signals {
		if signal.Profile == profile.Name {
			rows = append(rows, []string{signal.On, markdown.Code(signal.Run)})
		}
	}
	p.WriteString(markdown.Table([]string{"Signal", "Runs"}, rows))
}

func (p *page) rule(r *policy.Rule) {
	p.paragraph("### %s\n", markdown.Code(r.Name))
	p.item("Reason code", r.Code)
	p.item("Commands", texts(r.Run)...)
	p.item("Only as", policy.Positions(r.As)...)
	p.item("Only in", r.In...)
	p.item("Setup that may come first", texts(r.After)...)
	p.item("Reading", r.Read...)
	p.item("Writing", r.Write...)
	if r.GuardsPolicy {
		p.WriteString("- Writing the policy, where a tracked registration reads it at each call\n")
	}
	p.item("Pushing to", r.Push...)
	p.item("Unparsable text that names", r.Unparsable...)
	p.item("**Except**", texts(r.Except)...)
	if r.Tool != nil {
		p.item("Tools named", r.Tool.Names...)
		p.item("Tools whose name contains", r.Tool.Contains...)
		for _, class := range r.Tool.Classes {
			p.item("Tools of the class", string(class))
		}
		for _, exemption := range r.Tool.Exempt {
			p.item("**Exempt**, "+markdown.Text(exemption.Label), exemption.Tools...)
		}
	}
	for _, removal := range r.Remove {
		p.item("Removed from "+removal.Harness, removal.Tools...)
	}
	if r.Scope != nil {
		fmt.Fprintf(p, "- Active where %s\n", describeScope(r.Scope))
	}
	for _, message := range r.Messages {
		label := "Message"
		if message.IfExists != "" {
			label += " if " + markdown.Code(message.IfExists) + " exists"
		}
		fmt.Fprintf(p, "- %s: %s\n", label, markdown.Text(strings.ReplaceAll(message.Text, "\n", " ")))
	}
}

func texts(patterns []rules.Pattern) (all []string) {
	for _, pattern := range patterns {
		all = append(all, pattern.Text)
	}
	return all
}

func describeScope(s *rules.Scope) string {
	var all, choices []string
	if len(s.Has) > 0 {
		all = append(all, "the checkout has "+codes(s.Has...))
	}
	if s.Checkout != "" {
		all = append(all, "the checkout is "+s.Checkout)
	}
	if s.Marker != "" {
		all = append(all, markdown.Code(s.Marker)+" holds a name")
	}
	for _, choice := range s.Any {
		choices = append(choices, describeScope(&choice))
	}
	if len(choices) > 0 {
		all = append(all, "("+strings.Join(choices, ", or ")+")")
	}
	if len(all) == 0 {
		return "anything holds"
	}
	return strings.Join(all, " and ")
}

// tables lists what the policy adds to the way that calls are read.
func (p *page) tables(f *policy.File) {
	section := func(title string, head []string, rows [][]string) {
		if len(rows) > 0 {
			p.paragraph("## %s", title)
			p.WriteString(markdown.Table(head, rows))
		}
	}
	var vars, programs, tools [][]string
	for _, v := range f.Compiled.Rules.Vars {
		vars = append(vars, []string{codes(v.Name), codes(v.Value)})
	}
	for _, program := range f.Compiled.Rules.Programs {
		programs = append(programs, []string{codes(program.Names), codes(program.Options), codes(program.Operands)})
	}
	for _, tool := range f.Compiled.Tools {
		tools = append(tools, []string{codes(tool.Name), tool.Harness, string(tool.Class)})
	}
	section("Variables", []string{"Name", "Value"}, vars)
	section("Programs", []string{"Program", "Options", "Operands"}, programs)
	section("Tools", []string{"Tool", "Only on", "Class"}, tools)
}

// coverage says, for each harness, through which tools the rules see effects,
// and which tools a profile stops by name.
func (p *page) coverage(f *policy.File) {
	p.paragraph("## Coverage by harness")
	p.paragraph("The tools whose input the guard reads:")
	var rows [][]string
	for _, name := range harness.Names {
		h := harness.Lookup(name)
		using := func(fields func(harness.Tool) string) string {
			return codes(toolNames(h, func(t harness.Tool, _ string) bool { return fields(t) != "" })...)
		}
		ask := "denies"
		if h.Reply.Ask != nil {
			ask = "asks, if someone is there"
		}
		rows = append(rows, []string{
			name,
			using(func(t harness.Tool) string { return t.Command }),
			using(func(t harness.Tool) string { return t.Read + t.Search }),
			using(func(t harness.Tool) string { return t.Write + t.Remove + t.Patch }),
			ask,
		})
	}
	p.WriteString(markdown.Table([]string{"Harness", "Commands", "Reads", "Writes", "An `ask` rule"}, rows))

	rows = nil
	for _, profile := range f.Compiled.Rules.Profiles {
		judge := f.BlankJudge(&profile)
		for _, name := range harness.Names {
			stopped := toolNames(harness.Lookup(name), func(_ harness.Tool, tool string) bool {
				verdict, _ := judge.Decide(f.Call(&policy.Example{Harness: name, Tool: tool})) // a name alone passes no limit
				return verdict.Action >= rules.Ask
			})
			tracked := f.TracksOn(profile.Name, name)
			registered := "by install"
			if tracked {
				registered = "in every clone"
			}
			if tracked || len(stopped) > 0 {
				rows = append(rows, []string{markdown.Code(profile.Name), name, registered, codes(stopped...)})
			}
		}
	}
	p.WriteString(markdown.Table([]string{"Profile", "Harness", "Registered", "Known tools stopped by name, in scope"}, rows))
}

func toolNames(h *harness.Harness, keep func(harness.Tool, string) bool) (names []string) {
	for _, tool := range h.Tools {
		for name := range strings.FieldsSeq(tool.Name) {
			if keep(tool, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
