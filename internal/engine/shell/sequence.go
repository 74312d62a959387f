package shell

// sequence follows the top-level steps of a call, to tell a command that
// stands alone, or after plain setup, from one that is bundled with other work.
type sequence struct {
	steps []*Command // nil for a step that is not a plain command
}

// step records a top-level step and returns the steps before it.
func (w *walker) step(c *Command) []*Command {
	if w.position&Nested != 0 {
		return nil
	}
	before := w.sequence.steps
	w.sequence.steps = append(w.sequence.steps, c)
	return before
}

// finish marks every step but the last.
func (s *sequence) finish() {
	for i, c := range s.steps {
		for ; c != nil && i < len(s.steps)-1; c = c.wrapped {
			c.position |= Bundled
		}
	}
}

// At reports whether the command has any of the positions. An earlier step
// makes it Bundled unless that step is a plain command that setup accepts.
func (c *Command) At(positions Position, setup func(*Command) bool) bool {
	position := c.position
	if position&Nested == 0 {
		position |= Direct
	}
	if position&positions != 0 || positions&Bundled == 0 {
		return position&positions != 0
	}
	for i, step := range c.before {
		if step == nil || step.position&^(Persistent|Bundled) != 0 || !setup(step) {
			return true
		}
		// A test may decide on another setup step, but not on the command.
		if i == len(c.before)-1 && (step.Name == "[" || step.Name == "test") {
			return true
		}
	}
	return position&Nested != 0
}
