package rules

import (
	"slices"
	"strings"
)

// match returns the name, stem or class by which a call's tool matches.
func (m *ToolMatch) match(call *Call) (string, bool) {
	if call.Tool == "" {
		return "", false
	}
	for _, glob := range m.Names {
		if matchText(glob, call.Tool) {
			return glob, true
		}
	}
	if call.Class == ClassMCP || strings.HasPrefix(call.Tool, "mcp__") {
		return "", false
	}
	name := NormalizeTool(call.Tool)
	for _, stem := range m.Contains {
		if strings.Contains(name, stem) {
			return stem, true
		}
	}
	return string(call.Class), call.Class != "" && slices.Contains(m.Classes, call.Class)
}

// exemption returns the label of the list that lets a call's tool through.
func (m *ToolMatch) exemption(call *Call) (string, bool) {
	name := NormalizeTool(call.Tool)
	for _, list := range m.Exempt {
		if (list.Harness == "" || list.Harness == call.Harness) && slices.Contains(list.Tools, name) {
			return list.Label, true
		}
	}
	return "", false
}
