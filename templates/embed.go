// Package templates holds the sources that perimeter carries inside itself.
package templates

import "embed"

// FS is this folder: adapters/, packs/, protocols/ and the starter policy.
//
//go:embed *
var FS embed.FS
