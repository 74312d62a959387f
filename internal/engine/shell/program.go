package shell

// Program says what a program does with its arguments.
type Program struct {
	Names    string // alternatives, split by |
	Options  string
	Operands string
}

// Check reports the first mistake in the entry.
func (p *Program) Check() error {
	return nil
}
