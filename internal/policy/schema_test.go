package policy_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"github.com/perimeter/perimeter/internal/policy"
)

func TestSchemaAgreesWithLoader(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	data, err := policy.Schema("")
	must(err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	must(err)
	compiler := jsonschema.NewCompiler()
	must(compiler.AddResource("schema.json", document))
	schema, err := compiler.Compile("schema.json")
	must(err)
	validate := func(text string) error {
		var value any
		must(yaml.Unmarshal([]byte(text), &value))
		return schema.Validate(value)
	}

	paths, err := filepath.Glob("../../templates/packs/*.yaml")
	must(err)
	for _, path := range append(paths, "../../perimeter.yaml", "../../templates/starter.yaml") {
		text, err := os.ReadFile(path)
		must(err)
		if !bytes.Contains(text, []byte("\nversion:")) {
			text = append(text, "version: 1\n"...)
		}
		if err := validate(string(text)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}

	for text, valid := range map[string]bool{
		"rules: {a: {run: sudo, scope: null}}":               true,
		"x-notes: [anything]":                                true,
		"scopes: {s: {any: [{any: {checkout: plain}}]}}":     true,
		"tools: {codex/x: delegate, y: {class: read}}":       true,
		"rules: {a: {rnu: sudo}}":                            false,
		"rules: {a: {run: sudo, action: block}}":             false,
		"rules: {a: {run: sudo, message: {if_exists: a}}}":   false,
		"scopes: {s: {any: [{any: {checkout: secondary}}]}}": false,
		"use: [no-such-pack]":                                false,
		"tracked: {profile: w}":                              false,
	} {
		text = "version: 1\nprofiles: {w: {rules: []}}\n" + text
		_, err := policy.Parse(policy.FileName, []byte(text))
		want(t, "loader on "+text, err == nil, valid)
		want(t, "schema on "+text, validate(text) == nil, valid)
	}
}
