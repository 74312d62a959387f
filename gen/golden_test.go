package gen_test

import (
	"testing"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/policy"
)

// TestGolden fails when out/ is not what the shipped policy gives.
func TestGolden(t *testing.T) {
	file, err := policy.Load("../perimeter.yaml")
	if err == nil {
		err = file.CheckExamples()
	}
	if err != nil {
		t.Fatal(err)
	}
	drift, err := gen.Compare(file, "../out")
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range drift {
		t.Errorf("%s is %s, by perimeter.yaml; run go generate ./...\n%s", d.Path, d.Kind(), d.Diff(d.Path))
	}
}
