package gen

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"sync"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/templates"
)

// Bundle returns the target's plugin: its settings, then the adapter.
func (t *Target) Bundle() ([]byte, error) {
	code := t.Code
	if code == nil {
		var err error
		if code, err = Adapter(t.Harness, t.Supervised()); err != nil {
			return nil, err
		}
	}
	config := engine.NewAdapter(t.Policy, t.Profile, t.Harness.Name, t.command(), t.Remedy)
	config.Remove, config.Failed = t.Remove, t.Failed
	if t.Root != "" && config.FailClosed {
		config.Unlock = t.Harness.latches
	}
	text := fmt.Appendf(nil, "// %s\n", Mark)
	if t.Live != "" {
		text = fmt.Appendf(text, "// Tracked: %s%s\n", trackedMark, t.Live)
	}
	text = fmt.Appendf(text, "\nconst PERIMETER = %s;\n", encodeJSON(config, "  "))
	if t.Live != "" && t.Live != policy.FileName {
		// Plugins lie two folders below the checkout.
		text = fmt.Appendf(text, "PERIMETER.command.push(\"-f\", decodeURIComponent(new URL(%s, import.meta.url).pathname));\n",
			compactJSON("../../"+escapePath(t.Live)))
	}
	return fmt.Appendf(text, "\n%s", code), nil
}

// Supervised reports whether the target's profile supervises a fleet.
func (t *Target) Supervised() bool {
	return t.Policy.Supervision.Supervises(t.Profile.Name)
}

var adapters sync.Map // of each harness's code, which no policy changes

// Adapter bundles a harness's TypeScript into one module that imports nothing
// but Node's built-ins. Supervision is left out unless it is asked for.
func Adapter(h *Harness, supervised bool) ([]byte, error) {
	key := [2]any{h, supervised}
	if code, ok := adapters.Load(key); ok {
		return code.([]byte), nil
	}
	result := api.Build(api.BuildOptions{
		EntryPoints:   []string{"./" + h.adapter},
		AbsWorkingDir: "/",
		Bundle:        true,
		Format:        api.FormatESModule,
		Platform:      api.PlatformNode,
		Target:        api.ES2022,
		Define:        map[string]string{"SUPERVISED": strconv.FormatBool(supervised)},
		Plugins:       []api.Plugin{{Name: "embedded", Setup: loadEmbedded}},
	})
	var errs []error
	for _, message := range api.FormatMessages(result.Errors, api.FormatMessagesOptions{}) {
		errs = append(errs, errors.New(message))
	}
	if errs != nil {
		return nil, errors.Join(errs...)
	}
	adapters.Store(key, result.OutputFiles[0].Contents)
	return result.OutputFiles[0].Contents, nil
}

// loadEmbedded serves relative imports from the templates, never from the disk.
func loadEmbedded(build api.PluginBuild) {
	const folder = "adapters"
	build.OnResolve(api.OnResolveOptions{Filter: `^\.`}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		return api.OnResolveResult{Namespace: folder, Path: path.Join(path.Dir(args.Importer), args.Path), SideEffects: api.SideEffectsFalse}, nil
	})
	build.OnLoad(api.OnLoadOptions{Filter: ".", Namespace: folder}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		source, err := fs.ReadFile(templates.FS, path.Join(folder, args.Path))
		return api.OnLoadResult{Contents: new(string(source)), Loader: api.LoaderTS}, err
	})
}
