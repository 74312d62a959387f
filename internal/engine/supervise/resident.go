package supervise

import (
	"context"
	"encoding/json"
	"io"
	"sync"
)

// packet is one JSON line between an adapter and its resident, in either
// direction. One with an Op is a request, and gets a reply with the same ID.
type packet struct {
	ID int    `json:"id"`
	Op string `json:"op,omitempty"`

	Session string   `json:"session,omitempty"`
	Source  string   `json:"source,omitempty"` // why the session starts
	Loaded  []loaded `json:"loaded,omitempty"`
	Tools   []tool   `json:"tools,omitempty"`
	Wanted  bool     `json:"wanted,omitempty"` // if this resident dies, the next must resume
	Text    string   `json:"text,omitempty"`
	Error   string   `json:"error,omitempty"`
}

// The adapter's requests.
const (
	opStart    = "start"    // a session opens: its context
	opStop     = "stop"     // a turn ends: the text that continues it, if any
	opAbort    = "abort"    // a turn was cut short, or a forced one did not begin
	opArm      = "arm"      // Pi's tool and command
	opOutcomes = "outcomes" // Pi's tool
	opResume   = "resume"   // arm in silence: a turn failed, or the last resident died
)

// The resident's requests.
const (
	opWake = "wake" // open a turn with this text
	opNote = "note" // show this text, and open no turn
)

// tool is a tool that Pi's adapter registers. Calling it sends Op.
type tool struct {
	Name        string `json:"name"`
	Command     string `json:"command,omitempty"` // its twin for a person
	Description string `json:"description"`
	Op          string `json:"op"`
}

// resident supervises for one Pi session or one OpenCode process. It ends, with
// all that it started, when its input closes.
type resident struct {
	*supervisor
	inScope func() bool
	tasks   sync.WaitGroup
	outbox  chan packet
	line    chan struct{} // held while a wake or the branch's outcomes are on their way

	mu      sync.Mutex
	last    stop // the session that spoke last, and whether its turn was forced
	wanted  bool // an arm was asked for, so each stop renews it
	shift   *shift
	loaded  []loaded
	sent    int
	waiting map[int]chan packet
}

func (s *supervisor) reside(ctx context.Context, inScope func() bool, in io.Reader, out io.Writer) {
	r := &resident{
		supervisor: s, inScope: inScope,
		outbox: make(chan packet), line: make(chan struct{}, 1), waiting: map[int]chan packet{},
	}
	ctx, end := context.WithCancel(ctx)
	defer r.tasks.Wait()
	defer end()
	inbox := make(chan packet)
	go func() {
		defer end()
		for decoder := json.NewDecoder(in); ; {
			var p packet
			if decoder.Decode(&p) != nil || !put(ctx, inbox, p) {
				return
			}
		}
	}()
	for encoder := json.NewEncoder(out); ; {
		select {
		case <-ctx.Done():
			return
		case p := <-r.outbox:
			if encoder.Encode(p) != nil {
				return
			}
		case p := <-inbox:
			r.receive(ctx, p)
		}
	}
}

func put[T any](ctx context.Context, to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}

func (r *resident) receive(ctx context.Context, p packet) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if p.Op == "" {
		if reply := r.waiting[p.ID]; reply != nil {
			delete(r.waiting, p.ID)
			reply <- p
		}
		return
	}
	if p.Session != r.last.session || p.Op == opAbort || p.Op == opResume {
		r.last = stop{session: p.Session}
	}
	if p.Loaded != nil {
		r.loaded = p.Loaded
	}
	r.tasks.Go(func() {
		reply := packet{ID: p.ID}
		if r.inScope() {
			// A checkout can come into scope at any time, so each reply has the tools.
			reply.Text, reply.Tools = r.answer(ctx, p), r.tools()
		}
		r.mu.Lock()
		reply.Wanted = r.wanted
		r.mu.Unlock()
		put(ctx, r.outbox, reply)
	})
}

func (r *resident) answer(ctx context.Context, p packet) (text string) {
	switch p.Op {
	case opStart:
		r.markLoaded(ctx)
		return r.wrap(r.greet(ctx, p.Source))
	case opStop:
		return r.wrap(r.turnEnd(ctx))
	case opArm:
		r.markLoaded(ctx)
		text, _ = r.ensure(ctx)
	case opResume:
		r.ensure(ctx)
	case opOutcomes:
		text = r.listOutcomes()
	}
	return text
}

func (r *resident) current() stop {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.last
}

// turnEnd renews the arm, and guards the stop if that is not enough.
func (r *resident) turnEnd(ctx context.Context) message {
	r.mu.Lock()
	at, wanted := r.last, r.wanted
	r.last.continued = false
	r.mu.Unlock()
	covered := false
	if wanted || r.armer == byPlugin {
		_, covered = r.ensure(ctx)
	}
	m := r.endTurn(ctx, at, covered)
	if m.text != "" {
		r.mu.Lock()
		r.last.continued = true
		r.mu.Unlock()
	}
	return m
}
