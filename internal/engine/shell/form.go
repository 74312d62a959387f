package shell

import "strings"

// form returns the roles of the operands, given the options so far.
func (a *Arguments) form() string {
	if a.formOf != a.program || a.formAt != len(a.Options) {
		a.formOf, a.formAt, a.chosenForm = a.program, len(a.Options), a.chooseForm()
	}
	return a.chosenForm
}

func (a *Arguments) chooseForm() string {
	for form := range strings.SplitSeq(a.program.Operands, ";") {
		guard, roles, guarded := strings.Cut(form, ":")
		if !guarded && form != subcommandForm {
			return strings.TrimSpace(form)
		}
		if guarded && len(a.Options) > a.ownOptions && a.satisfies(guard) {
			return strings.TrimSpace(roles)
		}
	}
	return ""
}

func (a *Arguments) satisfies(guard string) bool {
	for alternatives := range strings.FieldsSeq(guard) {
		given := false
		for spelling := range strings.SplitSeq(alternatives, "|") {
			given = given || a.has(spelling)
		}
		if !given {
			return false
		}
	}
	return true
}

// assignRoles gives each of the program's own operands its role in form.
func (a *Arguments) assignRoles(form string) {
	operands := a.operands()
	if len(operands) == 0 {
		return
	}
	if before, after, split := strings.Cut(form, "--"); split {
		end := 0
		for end < len(operands) && !operands[end].afterEnd {
			end++
		}
		fillRoles(operands[end:], after)
		operands, form = operands[:end], before
	}
	fillRoles(operands, form)
}

func fillRoles(operands []Operand, form string) {
	leading, trailing, _ := strings.Cut(form, repeats)
	if trailing = strings.TrimSpace(trailing); trailing != "" && len(operands) > 1 {
		operands[len(operands)-1].role = trailing
		operands = operands[:len(operands)-1]
	}
	for i := range operands {
		operands[i].role = customaryRole(operands[i].After, roleAt(leading, i, len(leading) < len(form)))
	}
}

// roleAt returns the i-th of the roles; past the end, the last if it repeats.
func roleAt(roles string, i int, repeat bool) role {
	last := roleText
	for last = range strings.FieldsSeq(roles) {
		if i == 0 {
			return last
		}
		i--
	}
	if repeat {
		return last
	}
	return roleText
}

// nextRole returns the role of an operand that would come now.
func (a *Arguments) nextRole() role {
	form, i := a.form(), len(a.operands())
	if form == "" {
		return roleText
	}
	if only := strings.TrimSuffix(form, repeats); only == roleCommand || only != form && strings.IndexByte(only, ' ') < 0 {
		return only // however many came before, as in fd PATTERN -x COMMAND
	}
	if before, after, split := strings.Cut(form, "--"); split && a.ended {
		form, i = after, 0
	} else {
		form = before
	}
	leading, _, repeat := strings.Cut(form, repeats)
	return roleAt(leading, i, repeat)
}
