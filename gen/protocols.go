package gen

import (
	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/protocol"
)

// protocols emits the supervision instructions, with placeholders for paths.
func protocols(file *policy.File) (files []File, _ error) {
	if file.Compiled.Supervision == nil {
		return nil, nil
	}
	for _, name := range protocol.Names {
		text, err := protocol.Text(file, name, nil)
		if err != nil {
			return nil, err
		}
		files = append(files, File{Path: "protocols/" + name + ".md", Data: []byte("<!-- " + Mark + " -->\n" + text)})
	}
	return files, nil
}
