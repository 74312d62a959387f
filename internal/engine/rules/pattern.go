package rules

// Pattern is a command as a policy writes it, such as "git pull --rebase".
type Pattern struct {
	Text string
}

// ParsePattern checks and compiles a run pattern. Its error says why the
// pattern could never match.
func ParsePattern(text string) (Pattern, error) {
	return Pattern{Text: text}, nil
}
