package replay

import (
	"cmp"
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
	judged     memo[Outcome]
}

// judge gives the checker's verdict on a past call in today's world.
func (t *today) judge(guard Guard, past *Call) (o Outcome) {
	defer func() {
		if fault := recover(); fault != nil {
			o = failed(guard, past.Tool, fmt.Errorf("internal error: %v", fault))
		}
	}()
	payload := harness.Direct(past.Harness, past.Tool)
	payload.Input = past.Input
	call, unseen := payload.Call(past.Dir, guard.Policy.Tools, &witness{today: t})
	question := fmt.Sprintf("%p %q %q %v", guard.Profile, past.Root, *call, unseen)
	return t.judged.get(question, func() Outcome { return t.decide(guard, past.Root, call, unseen) })
}

func (t *today) decide(guard Guard, root string, call *rules.Call, unseen error) Outcome {
	world := &witness{today: t}
	judge := rules.Judge{Set: &guard.Policy.Rules, Profile: guard.Profile, Root: root, World: world}
	verdict, err := engine.Decide(&judge, call, unseen)
	// An outcome is remembered, and must not keep the call's chunk in memory.
	subject := func() string { return strings.Clone(cmp.Or(engine.Subject(call, &verdict), call.Tool)) }
	if err != nil {
		return failed(guard, subject(), err)
	}
	o := Outcome{Action: verdict.Action, Rule: verdict.Rule}
	if o.Rule != nil {
		o.Subject = subject()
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

func failed(guard Guard, subject string, err error) Outcome {
	return Outcome{Action: guard.Profile.OnError, Failure: err, Subject: subject}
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
