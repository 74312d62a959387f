package harness

// Reply is what a hook prints, and its exit status.
type Reply struct {
	Stdout, Stderr string
	Exit           int
}

// Dialect is a way of answering before a tool call.
//
// The harnesses' own dialects deny through JSON and exit 0. That leaves every
// other status to mean a checker that could not run, for the registered
// command line to act on.
type Dialect struct {
	Allow Reply // silence: an explicit allow would skip the harness's own prompt
	Deny  func(message string) Reply
	Ask   func(message string) Reply // nil if nobody can be asked
}

// Plain is the dialect for a caller that names no harness.
var Plain = Dialect{Deny: func(message string) Reply {
	return Reply{Stdout: decision("deny", message), Stderr: systemMessage(message), Exit: 2}
}}

// Quiet is [Plain] with nothing on standard output.
var Quiet = Dialect{Ask: askClaude, Deny: func(message string) Reply {
	return Reply{Stderr: systemMessage(message), Exit: 2}
}}

func systemMessage(message string) string {
	return `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny"},"systemMessage":` + quote(message) + "}\n"
}

func decision(action, message string) string {
	return `{"decision":"` + action + `","reason":` + quote(message) + "}\n"
}

func denyByDecision(message string) Reply { return Reply{Stdout: decision("deny", message)} }

// denyAdapter answers perimeter's own Pi and OpenCode adapters. They read only
// the output; the status is for a script that calls the checker in their place.
func denyAdapter(message string) Reply { return Reply{Stdout: decision("deny", message), Exit: 2} }
