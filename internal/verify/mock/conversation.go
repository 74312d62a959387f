package mock

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Call is a tool call as the model makes it.
type Call struct {
	Name  string // in a namespace: "namespace.tool"
	Input any    // an object, or a string for a tool that takes free text
}

// Input is the usual input of a call.
type Input = map[string]any

// Step is one answer of the model. The zero Step ends the turn.
type Step struct {
	// Calls are alternatives, since tools differ between releases. The model
	// makes the first that is on offer, or else the first.
	Calls []Call
	// Before runs when the harness asks for this answer, and so after the
	// previous call has ended. It may change the world, or hold the model up.
	Before func()
}

// Use is the step that calls one tool.
func Use(name string, input any) Step {
	return Step{Calls: []Call{{name, input}}}
}

// After returns the step with prepare to run before it.
func (s Step) After(prepare func()) Step {
	s.Before = prepare
	return s
}

// Tool is a tool that a harness offered.
type Tool struct {
	Name   string
	Fields []string // of its input, sorted

	scripted bool // reached through the JavaScript of Codex's exec tool
}

// Result is what came of a call.
type Result struct {
	Tool     string
	Offered  bool
	Answered bool
	Output   string
}

// Transcript is what the model has been told so far.
type Transcript struct {
	Tools    []Tool   // in the latest request
	System   string   // the same
	Messages []string // the same: each text that is not the model's or a tool's
	Results  []Result // one for each call made, in order
	Requests int
	Turns    int // how often the model has ended a turn
}

// Offers reports whether the harness offered a tool.
func (t Transcript) Offers(name string) bool {
	return slices.ContainsFunc(t.Tools, func(tool Tool) bool { return tool.Name == name })
}

// Heard counts the messages that contain text.
func (t Transcript) Heard(text string) (count int) {
	for _, message := range t.Messages {
		if strings.Contains(message, text) {
			count++
		}
	}
	return count
}

// Output returns the result of the call with that index, or "" if none came.
func (t Transcript) Output(call int) string {
	if call >= len(t.Results) {
		return ""
	}
	return t.Results[call].Output
}

// Conversation answers each request with its next step. With none left, it
// ends the turn. It is safe for concurrent use.
type Conversation struct {
	Prompt string

	number  int
	mu      sync.Mutex
	steps   []Step
	seen    Transcript
	changed chan struct{} // closed and replaced after each request
}

func newConversation(number int, steps []Step) *Conversation {
	return &Conversation{
		Prompt:  fmt.Sprintf("Follow script number %d to its end", number),
		number:  number,
		steps:   slices.Clone(steps),
		changed: make(chan struct{}),
	}
}

// Add appends steps, for a later turn.
func (c *Conversation) Add(steps ...Step) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.steps = append(c.steps, steps...)
}

// Transcript returns a copy of what the model has been told.
func (c *Conversation) Transcript() Transcript {
	seen, _ := c.watch()
	return seen
}

// Wait blocks until done holds or the context ends.
func (c *Conversation) Wait(ctx context.Context, done func(Transcript) bool) (Transcript, error) {
	for {
		seen, changed := c.watch()
		if done(seen) {
			return seen, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return seen, ctx.Err()
		}
	}
}

func (c *Conversation) watch() (Transcript, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	seen := c.seen
	seen.Results = slices.Clone(seen.Results)
	return seen, c.changed
}

func (c *Conversation) advance(req request) reply {
	step := c.record(req)
	if step.Before != nil {
		step.Before()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.notify()
	if len(step.Calls) == 0 {
		// Gemini takes the same answer many times over for a loop.
		c.seen.Turns++
		return reply{id: fmt.Sprintf("turn_%d_%d", c.number, c.seen.Turns), text: fmt.Sprintf("Turn %d is done.", c.seen.Turns)}
	}
	call := step.Calls[max(0, slices.IndexFunc(step.Calls, func(call Call) bool { return c.seen.Offers(call.Name) }))]
	c.seen.Results = append(c.seen.Results, Result{Tool: call.Name, Offered: c.seen.Offers(call.Name)})
	return reply{id: c.callID(len(c.seen.Results) - 1), call: &call}
}

// record notes what a request holds, and takes the next step.
func (c *Conversation) record(req request) (next Step) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.notify()
	c.seen.Requests++
	c.seen.Tools, c.seen.System, c.seen.Messages = req.tools, strings.Join(req.system, "\n"), req.messages
	for id, output := range req.results {
		for i := range c.seen.Results {
			// Gemini puts the tool's name before the id.
			if result := &c.seen.Results[i]; !result.Answered && strings.Contains(id, c.callID(i)) {
				result.Answered, result.Output = true, output
			}
		}
	}
	if len(c.steps) > 0 {
		next, c.steps = c.steps[0], c.steps[1:]
	}
	return next
}

func (c *Conversation) notify() {
	close(c.changed)
	c.changed = make(chan struct{})
}

func (c *Conversation) callID(index int) string {
	return fmt.Sprintf("call_%d_%d_x", c.number, index)
}
