package shell

import (
	"strings"
	"sync"
	"sync/atomic"
)

var tables = [...]*[]Program{&commonPrograms, &gitPrograms, &filePrograms, &textPrograms, &runnerPrograms}

// lookup finds the entry for a program, or for "program subcommand".
func (a *Analyzer) lookup(name string) *Program {
	if p := findProgram(a.Programs, name); p != nil || name == "" {
		return p
	}
	if index.scans.Load() >= scansBeforeIndex {
		index.once.Do(buildIndex)
		return index.programs[name]
	}
	index.scans.Add(1)
	for _, table := range tables {
		if p := findProgram(*table, name); p != nil {
			return p
		}
	}
	return nil
}

// An index costs as much to build as so many scans, which a checker that
// judges one short command never gets to.
const scansBeforeIndex = 32

var index struct {
	scans    atomic.Int32
	once     sync.Once
	programs map[string]*Program
}

func buildIndex() {
	index.programs = map[string]*Program{}
	for _, table := range tables {
		for i, program := range *table {
			for name := range strings.SplitSeq(program.Names, "|") {
				index.programs[name] = &(*table)[i]
			}
		}
	}
}

func findProgram(table []Program, name string) *Program {
	for i := range table {
		if hasAlternative(table[i].Names, name) {
			return &table[i]
		}
	}
	return nil
}

// hasAlternative reports whether name is one of the |-separated names.
func hasAlternative(names, name string) bool {
	for from := 0; name != "" && len(names)-from >= len(name); from++ {
		i := strings.Index(names[from:], name)
		if i < 0 {
			return false
		}
		from += i
		end := from + len(name)
		if (from == 0 || names[from-1] == '|') && (end == len(names) || names[end] == '|') {
			return true
		}
	}
	return false
}
