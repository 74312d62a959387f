package gen

import (
	"bytes"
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
)

// Checker returns the source of a checker's main package. The policy becomes
// composite literals, which the linker lays out: nothing runs at start-up.
func Checker(p *engine.Policy) ([]byte, error) {
	t := &tables{file: jen.NewFile("main"), names: map[any]string{}, taken: map[string]bool{}}
	for _, pkg := range []any{engine.Policy{}, rules.Set{}, shell.Program{}, harness.Tool{}, supervise.Config{}} {
		importPath := reflect.TypeOf(pkg).PkgPath()
		t.file.ImportName(importPath, path.Base(importPath))
	}
	t.file.HeaderComment(Mark)
	t.file.HeaderComment("//go:build ignore")
	t.file.PackageComment("The checker of one policy. Compile it with perimeter build.")

	enginePath := reflect.TypeFor[engine.Policy]().PkgPath()
	t.file.Func().Id("main").Params().Block(jen.Qual(enginePath, "Main").Call(jen.Op("&").Id("policy"))).Line()
	t.file.Var().Id("policy").Add(jen.Op("=")).Add(t.literal(reflect.ValueOf(*p), place{}))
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
	names map[any]string // the variable of each rule and scope
	taken map[string]bool
	err   error
}

// place says where a literal stands.
type place struct {
	element bool // in a slice, which implies its type
	inline  bool // in a literal that takes one line
}

func (t *tables) literal(v reflect.Value, at place) *jen.Statement {
	switch x := v.Interface().(type) {
	case *rules.Rule:
		return t.hoist(v, "rule", x.Name)
	case *rules.Scope:
		return t.hoist(v, "scope", x.Name)
	case rules.Pattern:
		at.inline = true
	}
	if name := constant(v); name != nil {
		return name
	}
	var items []jen.Code
	switch {
	case v.Kind() == reflect.String:
		return jen.Lit(v.String())
	case v.Kind() == reflect.Bool:
		return jen.Lit(v.Bool())
	case v.CanInt():
		return jen.Lit(int(v.Int()))
	case v.CanUint():
		return jen.Lit(int(v.Uint()))
	case v.Kind() == reflect.Pointer:
		return jen.Op("&").Add(t.literal(v.Elem(), place{inline: at.inline}))
	case v.Kind() == reflect.Slice:
		for _, item := range v.Seq2() {
			items = append(items, t.literal(item, place{element: true, inline: at.inline}))
		}
	case v.Kind() == reflect.Struct:
		items = t.fields(v, at)
		at.inline = at.inline || at.element && fitsOneLine(v)
	default:
		t.err = fmt.Errorf("a %s cannot be part of a checker's static tables", v.Type())
	}
	code := jen.Null()
	if !at.element {
		code = typeName(v.Type())
	}
	return code.Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: !at.inline}, items...)
}

func (t *tables) fields(v reflect.Value, at place) (items []jen.Code) {
	for field, value := range v.Fields() {
		switch {
		case value.IsZero(), value.Kind() == reflect.Slice && value.Len() == 0:
		case !field.IsExported():
			t.err = fmt.Errorf("%s.%s must be exported to be part of a checker", v.Type(), field.Name)
		default:
			items = append(items, jen.Id(field.Name).Op(":").Add(t.literal(value, place{inline: at.inline})))
		}
	}
	return items
}

// fitsOneLine reports whether a struct holds only a few short scalars.
func fitsOneLine(v reflect.Value) bool {
	for _, value := range v.Fields() {
		if kind := value.Kind(); !value.IsZero() && (kind == reflect.Slice || kind == reflect.Struct || kind == reflect.Pointer) {
			return false
		}
	}
	return len(fmt.Sprint(v)) < 72
}

// hoist declares a rule or scope once, under its name in the policy, and
// returns its address.
func (t *tables) hoist(v reflect.Value, kind, name string) *jen.Statement {
	id, done := t.names[v.Interface()]
	if !done {
		id = kind + camel(name)
		for n := 2; t.taken[id]; n++ {
			id = fmt.Sprint(kind, camel(name), n)
		}
		t.names[v.Interface()], t.taken[id] = id, true
		declaration := t.file.Line().Commentf("%s is the %s %q.", id, kind, name).Line()
		declaration.Var().Id(id).Op("=").Add(t.literal(v.Elem(), place{}))
	}
	return jen.Op("&").Id(id)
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
		for i, name := range shell.PositionNames {
			if x&(1<<i) != 0 {
				bits = append(bits, jen.Qual(pkg, camel(name)))
			}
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
