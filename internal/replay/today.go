package replay

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
)

// Basis names what a verdict took from today's machine, which may have been
// different when the call was made. It is empty if the call alone decides.
type Basis string

// The bases.
const (
	Files  Basis = "today's files"
	Branch Basis = "today's branch"
)

// today is the machine, taken not to change during a replay: the calls of a
// session ask the same few questions again and again.
type today struct {
	shell.World
	infos      memo[result[fs.FileInfo]]
	links, git memo[result[string]]
	judged     memo[[]Outcome]
}

func (t *today) outcomes(guards []Guard, past Call) []Outcome {
	question := strings.Join([]string{past.Harness, past.Tool, past.Root, past.Dir, past.Input}, "\x00")
	return t.judged.get(question, func() []Outcome {
		// An outcome is kept, and must not keep the call's whole line.
		past.Tool, past.Dir, past.Input = strings.Clone(past.Tool), strings.Clone(past.Dir), strings.Clone(past.Input)
		outcomes := make([]Outcome, len(guards))
		for i, guard := range guards {
			outcomes[i] = t.judge(guard, &past)
		}
		return outcomes
	})
}

// judge gives the checker's verdict on a past call in today's world.
func (t *today) judge(guard Guard, past *Call) (o Outcome) {
	defer func() {
		if fault := recover(); fault != nil {
			o.Failure = fmt.Errorf("internal error: %v", fault)
		}
		if o.Failure != nil {
			o.Verdict = rules.Verdict{Action: guard.Profile.OnError, Message: o.Failure.Error()}
		}
		if o.Code() != "" && o.Subject == "" {
			o.Subject = past.Tool
		}
	}()
	world := &witness{today: t}
	judge := rules.Judge{Set: &guard.Policy.Rules, Profile: guard.Profile, Root: past.Root, World: world}
	payload := harness.Direct(past.Harness, past.Tool)
	payload.Input = past.Input
	call, unseen := payload.Call(past.Dir, guard.Policy.Tools, world)
	if o.Verdict, o.Failure = engine.Decide(&judge, call, unseen); o.Code() != "" {
		o.Subject = engine.Subject(call, &o.Verdict)
	}

	// Most looks at the world change nothing, so a match is tried without them.
	if world.askedGit || world.sawFile && o.Rule != nil {
		judge.World = bare{env: t}
		if blind, _ := judge.Decide(call); blind.Rule != o.Rule {
			o.RestsOn = Files
		}
		if world.askedGit && (o.RestsOn != "" || o.Rule == nil) {
			o.RestsOn = Branch
		}
	}
	return o
}

// witness is today's world for one call, and notes what it was asked.
type witness struct {
	*today
	sawFile, askedGit bool
}

func (w *witness) Lstat(path string) (fs.FileInfo, error) {
	w.sawFile = true
	return try(&w.infos, path, w.World.Lstat)
}

func (w *witness) Readlink(path string) (string, error) {
	w.sawFile = true
	return try(&w.links, path, w.World.Readlink)
}

func (w *witness) ReadDir(path string) ([]fs.DirEntry, error) {
	w.sawFile = true
	return w.World.ReadDir(path)
}

func (w *witness) Git(dir string, env []string, args ...string) (string, error) {
	w.askedGit = true
	question := dir + "\x00" + strings.Join(env, "\x00") + "\x00\x00" + strings.Join(args, "\x00")
	return try(&w.git, question, func(string) (string, error) { return w.World.Git(dir, env, args...) })
}

// bare is a world with today's environment and nothing else.
type bare struct {
	shell.Blank
	env shell.World
}

func (b bare) Getenv(name string) string { return b.env.Getenv(name) }
