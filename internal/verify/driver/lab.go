package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/perimeter/perimeter/internal/verify/mock"
)

// Lab is a scratch HOME in which every harness talks to one mock model.
type Lab struct {
	Home  string
	Model *mock.Model
	// Env is the whole environment of what runs here. Of the caller's, it has
	// only PATH.
	Env Env
}

// NewLab starts a model, and makes a home and a temporary folder in dir.
func NewLab(dir string) (*Lab, error) {
	model, err := mock.Start()
	if err != nil {
		return nil, err
	}
	home, tmp := filepath.Join(dir, "home"), filepath.Join(dir, "tmp")
	shell, _ := exec.LookPath("bash")
	lab := &Lab{Home: home, Model: model, Env: Env{
		"HOME":                home,
		"TMPDIR":              tmp,
		"PATH":                os.Getenv("PATH"),
		"SHELL":               cmp.Or(shell, "/bin/sh"),
		"LANG":                "C.UTF-8",
		"GIT_CONFIG_NOSYSTEM": "1",
	}}
	files := map[string]string{".gitconfig": "[user]\nname = perimeter\nemail = perimeter@example.com\n[init]\ndefaultBranch = main\n"}
	for _, d := range All {
		maps.Copy(files, d.setup(model.URL).files)
	}
	if err := errors.Join(os.MkdirAll(tmp, 0o700), WriteFiles(home, files)); err != nil {
		return nil, errors.Join(err, lab.Close())
	}
	return lab, nil
}

// Close stops the model. The caller removes the folder.
func (l *Lab) Close() error {
	return l.Model.Close()
}

// WriteFiles writes files by their paths under dir, and makes their folders.
// A file that starts with "#!" is executable.
func WriteFiles(dir string, files map[string]string) error {
	for name, text := range files {
		path, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), mode); err != nil {
			return err
		}
	}
	return nil
}

// TrustFolder answers the question that only Claude's own interface asks about
// a folder, and that no flag answers.
func (l *Lab) TrustFolder(dir string) error {
	path := filepath.Join(l.Home, ".claude.json")
	state, err := os.ReadFile(path)
	if err == nil {
		state, err = sjson.SetBytes(state, "projects."+gjson.Escape(dir)+".hasTrustDialogAccepted", true)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, state, 0o600)
}

// Launch says how to start a harness.
type Launch struct {
	Bin         string // default: the harness's name, found on PATH
	Dir         string
	Args        []string
	Env         Env
	Trust       bool // accept the project and its hooks, as a person would
	Interactive bool // start the harness's own interface, which needs a terminal
}

// Command returns a program to run in dir with the lab's environment and more.
// The end of the context kills its whole process group.
func (l *Lab) Command(ctx context.Context, dir string, env Env, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = dir
	for _, set := range []Env{l.Env, {"PWD": dir}, env} {
		for name, value := range set {
			cmd.Env = append(cmd.Env, name+"="+value) // The last value of a name counts.
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	return cmd
}

// HarnessEnv returns the variables that point a harness at the model, and
// keep it off the network.
func (l *Lab) HarnessEnv(d *Driver) Env {
	// Whatever its offline switches miss goes to the mock, which refuses it.
	env := Env{"HTTPS_PROXY": l.Model.URL, "NO_PROXY": "127.0.0.1,localhost"}
	maps.Copy(env, d.setup(l.Model.URL).env)
	return env
}

// Harness returns the command that starts a harness with a prompt.
func (l *Lab) Harness(ctx context.Context, d *Driver, launch Launch, prompt string) *exec.Cmd {
	env, args := l.HarnessEnv(d), launch.Args
	if launch.Trust && d.trust != nil {
		trustArgs, trustEnv := d.trust(launch.Dir)
		if len(trustArgs) > 0 && !slices.Contains(args, trustArgs[len(trustArgs)-1]) {
			args = slices.Concat(trustArgs, args)
		}
		maps.Copy(env, trustEnv)
	}
	maps.Copy(env, launch.Env)
	first, last := d.command(prompt, launch.Interactive)
	return l.Command(ctx, launch.Dir, env, slices.Concat([]string{cmp.Or(launch.Bin, d.Name)}, first, d.Approve, args, last)...)
}

// Outcome is what came of one run of a harness.
type Outcome struct {
	mock.Transcript
	Exit    int
	Console string // all that the harness printed
}

// Run takes a harness through a script, headless. An exit status is no error;
// a harness that does not start or outlives the context is.
func (l *Lab) Run(ctx context.Context, d *Driver, launch Launch, steps ...mock.Step) (Outcome, error) {
	return l.Play(ctx, d, launch, l.Model.Script(steps...))
}

// Play is [Lab.Run] for a conversation that the caller has opened.
func (l *Lab) Play(ctx context.Context, d *Driver, launch Launch, script *mock.Conversation) (Outcome, error) {
	console, exit, err := l.Capture(l.Harness(ctx, d, launch, script.Prompt))
	return Outcome{script.Transcript(), exit, console}, cmp.Or(context.Cause(ctx), err)
}

// Capture runs a command from [Lab.Command] to its end, and then kills what is
// left of its process group.
func (l *Lab) Capture(cmd *exec.Cmd) (console string, exit int, err error) {
	// A pipe would stay open for as long as any child of the harness.
	file, err := os.CreateTemp(l.Env["TMPDIR"], "console")
	if err != nil {
		return "", 0, err
	}
	defer file.Close()
	cmd.Stdout, cmd.Stderr = file, file
	if err := cmd.Run(); cmd.ProcessState == nil {
		return "", 0, err
	}
	_ = cmd.Cancel() // It fails if nothing is left.
	data, err := os.ReadFile(file.Name())
	return string(data), cmd.ProcessState.ExitCode(), err
}

// Version asks a harness for its version.
func (l *Lab) Version(ctx context.Context, d *Driver, bin string) (string, error) {
	banner, exit, err := l.Capture(l.Command(ctx, l.Home, l.HarnessEnv(d), cmp.Or(bin, d.Name), "--version"))
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return "", err
	}
	version := regexp.MustCompile(`\d+\.\d+\.\d+(-[\w.]*\w)?`).FindString(banner)
	if exit != 0 || version == "" {
		return "", fmt.Errorf("--version exited %d and printed: %s", exit, Tail(banner))
	}
	return version, nil
}

// Tail returns the end of what a program printed, on one line.
func Tail(console string) string {
	const limit = 400
	text := []rune(strings.Join(strings.Fields(console), " "))
	if len(text) > limit {
		return "..." + string(text[len(text)-limit:])
	}
	return string(text)
}
