// Package perimeter holds the checker's sources, so that the tool can compile
// a checker anywhere. The tool itself is in cmd/perimeter.
package perimeter

import "embed"

// Source is the part of this module that a checker is built from.
//
//go:embed go.mod go.sum internal/engine
var Source embed.FS
