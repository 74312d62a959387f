package gen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"
)

// The checker's literals are laid out as a person would: what fits takes one
// line, short words fill rows, and anything longer has a line to itself, so
// that a change of the policy is a small diff.
const (
	lineWidth = 88
	wordWidth = 32
)

// expr is Go source, with about the width that it would have on one line.
type expr struct {
	code  *jen.Statement
	width int
}

func (e expr) after(prefix *jen.Statement, width int) expr {
	return expr{prefix.Add(e.code), width + e.width}
}

func scalar(v any) expr { return expr{jen.Lit(v), len(fmt.Sprintf("%#v", v))} }

// text gives each line of a script a line of its own.
func text(s string) expr {
	first, rest, _ := strings.Cut(s, "\n")
	if rest == "" {
		return scalar(s)
	}
	code := jen.Lit(first + "\n")
	for line := range strings.Lines(rest) {
		code.Op("+").Line().Lit(line)
	}
	return expr{code, lineWidth + 1}
}

// braces is the body of a composite literal.
func braces(items []expr) expr {
	e := joined(items)
	if e.width <= lineWidth || len(items) == 1 {
		return expr{jen.Values(e.code), e.width}
	}
	var lines []jen.Code
	for _, item := range items {
		lines = append(lines, item.code)
	}
	return expr{jen.Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}, lines...), e.width}
}

// list is [braces] for a slice.
func list(items []expr) expr {
	if slices.ContainsFunc(items, func(item expr) bool { return item.width > wordWidth }) {
		return braces(items)
	}
	var rows []expr
	for len(items) > 0 {
		n := 1
		for n < len(items) && joined(items[:n+1]).width <= lineWidth {
			n++
		}
		rows, items = append(rows, joined(items[:n])), items[n:]
	}
	return braces(rows)
}

func joined(items []expr) expr {
	var codes []jen.Code
	width := 0
	for _, item := range items {
		codes, width = append(codes, item.code), width+item.width+len(", ")
	}
	return expr{jen.List(codes...), width}
}
