package policy

import (
	"fmt"
	"strings"

	"github.com/perimeter/perimeter/templates"
)

// Starter returns a first policy. Its comments list the built-in packs, each
// with the first line of its file.
func Starter() ([]byte, error) {
	var packs strings.Builder
	for _, name := range Packs() {
		data, err := templates.FS.ReadFile(packFile(name))
		if err != nil {
			return nil, err
		}
		about, _, _ := strings.Cut(string(data), "\n")
		fmt.Fprintf(&packs, "#   %-17s%s\n", name, strings.TrimPrefix(about, "# "))
	}
	starter, err := templates.FS.ReadFile("starter.yaml")
	return []byte(strings.Replace(string(starter), "# PACKS\n", packs.String(), 1)), err
}
