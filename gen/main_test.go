package gen

import (
	"flag"
	"testing"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the same cases on every run, unless the command line says otherwise
	m.Run()
}
