package supervise

// An armer is what runs the arm under a harness.
type armer int

const (
	byCheckpoint armer = iota // the model, in the foreground
	byTask                    // the model, as a background task
	byRewake                  // a stop hook in the background
	byPark                    // a stop hook that the harness waits for
	byPlugin                  // a resident, whenever a turn ends
	byTool                    // a resident, once the model has called its tool
)

func (a armer) resident() bool { return a == byPlugin || a == byTool }

// style is how one harness is supervised. The zero value suits any.
type style struct {
	harness  string
	armer    armer
	nudged   bool // session_nudge replaces session_start
	branched bool // offer gets its wakes first

	// failedEvent comes in place of the stop after an API error.
	failedEvent string
	// contextEvent passes a session's context on, where the harness ignores
	// what a session-start hook prints.
	contextEvent string
	// contextKey holds context in a reply. Without one, the reply is Claude's.
	contextKey string
	// continueKey holds a user message that continues a turn. Without one, exit
	// status 2 and standard error do.
	continueKey string
}

var styles = [...]style{
	{harness: "claude", armer: byRewake, failedEvent: "StopFailure"},
	{harness: "copilot", contextKey: "additionalContext", continueKey: "reason"},
	{harness: "cursor", armer: byPark, contextKey: "additional_context", continueKey: "followup_message"},
	{harness: "gemini", continueKey: "reason"},
	{harness: "grok", armer: byTask, nudged: true, contextEvent: "PostToolUse"},
	{harness: "opencode", armer: byPlugin, nudged: true},
	{harness: "pi", armer: byTool, branched: true},
}

func styleOf(harness string) style {
	for _, s := range styles {
		if s.harness == harness {
			return s
		}
	}
	return style{harness: harness}
}
