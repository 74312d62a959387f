package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (w *walker) stmt(stmt *syntax.Stmt) {
	if stmt == nil || !w.spend(1) || !w.descend() {
		return
	}
	defer w.ascend()
	position, stdin, stdout := w.position, w.stdin, w.stdout
	if stmt.Negated {
		w.position |= Wrapped
	}
	if len(stmt.Redirs) > 0 {
		w.position |= Redirected
		w.redirect(stmt.Redirs)
	}
	if stmt.Background || stmt.Coprocess || stmt.Disown {
		w.subshell(Background, func() { w.command(stmt.Cmd) })
	} else {
		w.command(stmt.Cmd)
	}
	w.position, w.stdin, w.stdout = position, stdin, stdout
}

// nested walks the body of a compound command.
func (w *walker) nested(stmts ...*syntax.Stmt) {
	position := w.position
	w.position |= Nested
	for _, stmt := range stmts {
		w.stmt(stmt)
	}
	w.position = position
}

// subshell runs body as a child process would: its changes do not last.
func (w *walker) subshell(position Position, body func()) {
	outer, changes := w.frame, len(w.undo)
	w.position = w.position&^Persistent | position
	body()
	w.frame = outer
	w.rollBack(changes)
}

// capture runs body in a subshell and returns what it would print.
func (w *walker) capture(position Position, body func()) string {
	var out strings.Builder
	w.subshell(position, func() {
		w.stdout = &out
		body()
	})
	return out.String()
}

func (w *walker) command(cmd syntax.Command) {
	switch cmd := cmd.(type) {
	case *syntax.CallExpr:
		w.call(cmd)
	case *syntax.DeclClause:
		w.declare(cmd)
	case *syntax.BinaryCmd:
		w.chain(cmd)
	case *syntax.TimeClause:
		w.position |= Wrapped
		w.stmt(cmd.Stmt)
	default:
		w.step(nil)
		w.compound(cmd)
	}
}

func (w *walker) compound(cmd syntax.Command) {
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.Block:
		w.nested(cmd.Stmts...)
	case *syntax.Subshell:
		w.subshell(0, func() { w.nested(cmd.Stmts...) })
	case *syntax.CoprocClause:
		w.subshell(Background, func() { w.nested(cmd.Stmt) })
	case *syntax.IfClause:
		w.conditional(cmd)
	case *syntax.CaseClause:
		w.substitutions(cmd.Word)
		bodies := make([][]*syntax.Stmt, len(cmd.Items))
		for i, item := range cmd.Items {
			for _, pattern := range item.Patterns {
				w.substitutions(pattern)
			}
			bodies[i] = item.Stmts
		}
		w.branches(bodies)
	case *syntax.WhileClause:
		w.while(cmd)
	case *syntax.ForClause:
		w.loop(cmd)
	case *syntax.FuncDecl:
		w.define(cmd)
	default:
		w.substitutions(cmd)
	}
}

// chain walks a list joined by && and ||, or a pipeline. The parser nests
// these to the left, so a long one is flattened rather than recursed into.
func (w *walker) chain(cmd *syntax.BinaryCmd) {
	piped := isPipe(cmd)
	links := make([]*syntax.BinaryCmd, 1, 8)
	for links[0] = cmd; ; links = append(links, cmd) {
		left, ok := cmd.X.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(left) != piped || cmd.X.Negated || len(cmd.X.Redirs) > 0 {
			break
		}
		cmd = left
	}
	slices.Reverse(links)
	if piped {
		w.pipeline(links)
	} else {
		w.andOr(links)
	}
}

// andOr walks a list in which only the first command is sure to run.
func (w *walker) andOr(links []*syntax.BinaryCmd) {
	from := w.dir
	w.stmt(links[0].X)
	certain := len(w.undo)
	for _, link := range links {
		if link.Op == syntax.AndStmt {
			from = w.dir
			w.stmt(link.Y)
			continue
		}
		w.doubt(certain)
		certain = len(w.undo)
		w.step(nil)
		// What follows || starts where a failed cd leaves the shell.
		reached := w.dir
		w.dir = from
		w.stmt(link.Y)
		if w.dir == from || reached != from && w.isDir(reached) {
			w.dir = reached
		}
	}
	w.doubt(certain)
}

// doubt lets each variable that was changed since then have its old value too.
func (w *walker) doubt(since int) {
	if len(w.undo) > since && w.spend(len(w.undo)-since) {
		outcomes := w.changedSince(since)
		w.rollBack(since)
		w.merge(outcomes)
	}
}

func isPipe(cmd *syntax.BinaryCmd) bool {
	return cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll
}

func (w *walker) pipeline(links []*syntax.BinaryCmd) {
	stage := links[0].X
	for _, link := range links {
		w.stdin = new(w.capture(Piped, func() { w.stmt(stage) }))
		stage = link.Y
	}
	w.subshell(Piped, func() { w.stmt(stage) })
}

func (w *walker) conditional(clause *syntax.IfClause) {
	var bodies [][]*syntax.Stmt
	for ; clause != nil; clause = clause.Else {
		w.nested(clause.Cond...)
		bodies = append(bodies, clause.Then)
	}
	w.branches(bodies)
}

// branches walks bodies of which at most one runs. Each starts from the same
// state; afterwards a variable may have any value that one of them gave it.
func (w *walker) branches(bodies [][]*syntax.Stmt) {
	start, dir, lastDir := len(w.undo), w.dir, w.dir
	var outcomes []binding
	for _, body := range bodies {
		w.dir = dir
		w.nested(body...)
		if w.dir != dir {
			lastDir = w.dir
		}
		outcomes = append(outcomes, w.changedSince(start)...)
		w.rollBack(start)
	}
	w.dir = lastDir
	w.spend(len(outcomes))
	w.merge(outcomes)
}

// while walks the body once, or once for each known line that it reads.
func (w *walker) while(clause *syntax.WhileClause) {
	for w.spend(1) {
		before := len(w.input())
		w.nested(clause.Cond...)
		w.nested(clause.Do...)
		if left := len(w.input()); left == 0 || left >= before {
			return
		}
	}
}

func (w *walker) loop(clause *syntax.ForClause) {
	each, ok := clause.Loop.(*syntax.WordIter)
	if !ok || each.Name == nil {
		w.substitutions(clause.Loop)
		w.nested(clause.Do...)
		return
	}
	items := texts(w.fields(each.Items))
	if len(each.Items) == 0 {
		items = w.Get("@").List
	}
	if len(items) == 0 {
		items = []string{unknown}
	}
	for _, item := range items {
		if !w.spend(1) {
			return
		}
		w.setString(each.Name.Value, item)
		w.nested(clause.Do...)
	}
}

// substitutions walks the commands inside a node whose own value is not needed.
func (w *walker) substitutions(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		stmt, ok := node.(*syntax.Stmt)
		if ok {
			w.capture(Nested, func() { w.stmt(stmt) })
		}
		return !ok
	})
}

func (w *walker) redirect(redirs []*syntax.Redirect) {
	for _, r := range redirs {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			w.stdin = new(w.heredoc(r))
		case syntax.WordHdoc:
			w.stdin = new(w.literal(r.Word) + "\n")
		case syntax.DplIn:
			w.substitutions(r.Word)
		default:
			for _, target := range w.fields([]*syntax.Word{r.Word}) {
				w.redirectFile(r, target)
			}
		}
	}
}

func (w *walker) redirectFile(r *syntax.Redirect, target word) {
	if r.Op == syntax.RdrIn || r.Op == syntax.RdrInOut {
		w.touch(Read, target)
		w.stdin = nil
		if text, ok := w.contents(target.text); ok {
			w.stdin = &text
		}
	}
	if r.Op == syntax.RdrIn {
		return
	}
	if r.N == nil || r.N.Value == "1" {
		w.stdout = nil
		if r.Op == syntax.RdrOut || r.Op == syntax.AppOut {
			w.stdout = w.draft(target.text, r.Op == syntax.AppOut)
		}
	}
	if isDescriptor := strings.Trim(target.text, "0123456789-") == ""; r.Op != syntax.DplOut || !isDescriptor {
		w.touch(Write, target)
	}
}
