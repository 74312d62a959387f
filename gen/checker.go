package gen

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"reflect"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
	"github.com/perimeter/perimeter/internal/engine/supervise"
	"github.com/perimeter/perimeter/internal/policy"
)

// Checker returns the source of a checker's main package. The policy becomes
// composite literals, which the linker lays out: nothing runs at start-up.
func Checker(p *engine.Policy) ([]byte, error) {
	draft := newTables(nil)
	draft.literal(reflect.ValueOf(*p), false)
	t := newTables(draft.seen)
	for _, pkg := range []any{engine.Policy{}, rules.Set{}, shell.Program{}, harness.Tool{}, supervise.Config{}} {
		importPath := reflect.TypeOf(pkg).PkgPath()
		t.file.ImportName(importPath, path.Base(importPath))
	}
	t.file.HeaderComment(Mark)
	t.file.HeaderComment("//go:build ignore")
	t.file.PackageComment("The checker of one policy. Compile it with perimeter build.")

	enginePath := reflect.TypeFor[engine.Policy]().PkgPath()
	t.file.Func().Id("main").Params().Block(jen.Qual(enginePath, "Main").Call(jen.Op("&").Id("policy")))
	t.declare("policy", func() expr { return t.literal(reflect.ValueOf(*p), false) })
	if t.err != nil {
		return nil, t.err
	}
	var src bytes.Buffer
	err := t.file.Render(&src)
	return src.Bytes(), err
}

// tables prints a value as Go source. It works by reflection, so that a new
// field of the policy needs no change here.
type tables struct {
	file  *jen.File
	names map[any]string // the variable of each rule, scope and shared part
	taken map[string]bool
	// seen counts the rules that have each long part. What a draft has seen
	// twice is declared once.
	seen, draft map[string]int
	err         error
}

func newTables(draft map[string]int) *tables {
	return &tables{file: jen.NewFile("main"), names: map[any]string{}, taken: map[string]bool{}, seen: map[string]int{}, draft: draft}
}

// literal spells a value. A slice implies the type of an element.
func (t *tables) literal(v reflect.Value, element bool) expr {
	switch x := v.Interface().(type) {
	case *rules.Rule:
		return t.hoist(x, "rule"+camel(x.Name), v.Elem()).after(jen.Op("&"), 1)
	case *rules.Scope:
		return t.hoist(x, "scope"+camel(x.Name), v.Elem()).after(jen.Op("&"), 1)
	}
	if name := constant(v); name != nil {
		return expr{name, len(v.Type().String())}
	}
	var e expr
	switch {
	case v.Kind() == reflect.String:
		return text(v.String())
	case v.Kind() == reflect.Bool:
		return scalar(v.Bool())
	case v.CanInt():
		return scalar(int(v.Int()))
	case v.CanUint():
		return scalar(int(v.Uint()))
	case v.Kind() == reflect.Pointer:
		return t.literal(v.Elem(), false).after(jen.Op("&"), 1)
	case v.Kind() == reflect.Slice:
		var items []expr
		for _, item := range v.Seq2() {
			items = append(items, t.literal(item, true))
		}
		e = list(items)
	case v.Kind() == reflect.Struct:
		e = braces(t.fields(v))
	default:
		t.err = fmt.Errorf("a %s cannot be part of a checker's static tables", v.Type())
		return scalar(0)
	}
	if element {
		return e
	}
	return e.after(typeName(v.Type()), len(v.Type().String()))
}

func (t *tables) fields(v reflect.Value) (items []expr) {
	for field, value := range v.Fields() {
		switch {
		case value.IsZero(), value.Kind() == reflect.Slice && value.Len() == 0:
		case !field.IsExported():
			t.err = fmt.Errorf("%s.%s must be exported to be part of a checker", v.Type(), field.Name)
		default:
			items = append(items, t.part(v, field.Name, value).after(jen.Id(field.Name).Op(":"), len(field.Name+": ")))
		}
	}
	return items
}

// part spells a field's value, by a variable if several rules have the same.
func (t *tables) part(owner reflect.Value, field string, v reflect.Value) expr {
	rule, isRule := owner.Interface().(rules.Rule)
	if !isRule || v.Type() == reflect.TypeFor[*rules.Scope]() {
		return t.literal(v, false)
	}
	key := field + compactJSON(v.Interface())
	if t.draft[key] > 1 {
		return t.hoist(key, strings.ToLower(field)+camel(cmp.Or(rule.Code, rule.Name)), v)
	}
	e := t.literal(v, false)
	if e.width > lineWidth {
		t.seen[key]++
	}
	return e
}

// hoist declares a value once for each key, and returns its variable.
func (t *tables) hoist(key any, name string, v reflect.Value) expr {
	id, done := t.names[key]
	if !done {
		id = name
		for n := 2; t.taken[id]; n++ {
			id = fmt.Sprint(name, n)
		}
		t.names[key], t.taken[id] = id, true
		t.declare(id, func() expr { return t.literal(v, false) })
	}
	return expr{jen.Id(id), len(id)}
}

// declare puts a variable above those that its value declares.
func (t *tables) declare(id string, value func() expr) {
	declaration := t.file.Line().Var().Id(id).Op("=")
	declaration.Add(value().code)
}

// constant spells a value by the engine's name for it, if it has one.
func constant(v reflect.Value) *jen.Statement {
	pkg := v.Type().PkgPath()
	switch x := v.Interface().(type) {
	case rules.Action:
		return jen.Qual(pkg, camel(x.String()))
	case rules.Class:
		return jen.Qual(pkg, "Class"+strings.Replace(camel(string(x)), "Mcp", "MCP", 1))
	case shell.Position:
		var bits []jen.Code
		for _, name := range policy.Positions(x) {
			bits = append(bits, jen.Qual(pkg, camel(name)))
		}
		return jen.Union(bits...)
	}
	return nil
}

func typeName(t reflect.Type) *jen.Statement {
	switch {
	case t.PkgPath() != "":
		return jen.Qual(t.PkgPath(), t.Name())
	case t.Kind() == reflect.Slice:
		return jen.Index().Add(typeName(t.Elem()))
	case t.Kind() == reflect.Pointer:
		return jen.Op("*").Add(typeName(t.Elem()))
	}
	return jen.Id(t.Name())
}

// camel turns history-rewrite into HistoryRewrite.
func camel(name string) string {
	var id strings.Builder
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}) {
		id.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return id.String()
}
