package replay

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	chunkSize = 128 << 10
	// MaxLine is the longest line that is read. A longer one is counted and skipped.
	MaxLine = 24 << 20
)

// Source is a file that may be a transcript.
type Source struct {
	Path  string
	Size  int64
	named bool // by the user, so that it should be a transcript
}

// Homes returns the folders on this machine in which harnesses keep transcripts.
func Homes(getenv func(string) string) (dirs []string) {
	home := getenv("HOME")
	for _, dir := range []string{
		filepath.Join(cmp.Or(getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "projects"),
		filepath.Join(cmp.Or(getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "sessions"),
		filepath.Join(cmp.Or(getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "archived_sessions"),
		filepath.Join(cmp.Or(getenv("PI_CODING_AGENT_DIR"), filepath.Join(home, ".pi", "agent")), "sessions"),
		getenv("PI_CODING_AGENT_SESSION_DIR"),
	} {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Find lists the given files, and the files under the given folders, each once.
func Find(paths []string) (sources []Source, _ error) {
	seen := map[string]bool{}
	add := func(s Source) {
		if absolute, _ := filepath.Abs(s.Path); !seen[absolute] {
			seen[absolute], sources = true, append(sources, s)
		}
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			add(Source{path, info.Size(), true})
			continue
		}
		// The final separator follows a link to a folder.
		err = filepath.WalkDir(path+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == ".git" && entry.IsDir() {
				return fs.SkipDir
			}
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				add(Source{path, info.Size(), false})
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// A chunk is some whole lines of a transcript, or one message of an export.
type chunk struct {
	source  *Source
	data    []byte
	export  bool
	line    int  // the number of the first
	size    int  // of the file that it stands for
	skipped int  // lines that were too long, or an export's cut-off end
	known   bool // it has been parsed, and some line is a harness's
	err     error
}

var (
	exportStart = regexp.MustCompile(`\A(Exporting session.*\n)?\s*\{\s*"(info|messages)"`)
	linesStart  = regexp.MustCompile(`(?m)^\{ *"`)
)

// chunks reads a source by what its first bytes look like. It reports whether
// yield wants more.
func (s *Source) chunks(reader *bufio.Reader, yield func(chunk, int) bool) bool {
	emit := func(c chunk) bool {
		c.source = s
		return yield(c, len(c.data))
	}
	file, err := os.Open(s.Path)
	if err != nil {
		return emit(chunk{err: err})
	}
	defer file.Close()
	reader.Reset(file)
	const mark = "\ufeff"
	if head, _ := reader.Peek(len(mark)); string(head) == mark {
		_, _ = reader.Discard(len(mark)) // it was just seen
	}
	head, _ := reader.Peek(4 << 10) // an error comes again at the next read
	switch start := exportStart.FindSubmatch(head); {
	case start != nil:
		_, _ = reader.Discard(len(start[1]))
		return readExport(reader, emit)
	case strings.HasSuffix(s.Path, ".jsonl.zst"): // Codex can be set to compress old ones
		return emit(chunk{err: fmt.Errorf("%s is compressed; unpack it with zstd -d", s.Path)})
	case linesStart.Match(head):
		return readLines(reader, emit)
	}
	return true
}

func readLines(reader *bufio.Reader, emit func(chunk) bool) bool {
	for line := 1; ; {
		c := chunk{line: line, data: make([]byte, 0, chunkSize+chunkSize/8)}
		for len(c.data) < chunkSize && c.err == nil {
			c.readLine(reader)
			line++
		}
		ended := c.err != nil
		if errors.Is(c.err, io.EOF) {
			c.err = nil
		}
		if more := emit(c); !more || ended {
			return more
		}
	}
}

// readLine adds a line to the chunk, or an empty one for a line that is too long.
func (c *chunk) readLine(reader *bufio.Reader) {
	start, length := len(c.data), 0
	for c.err = bufio.ErrBufferFull; errors.Is(c.err, bufio.ErrBufferFull); {
		var part []byte
		part, c.err = reader.ReadSlice('\n')
		if length += len(part); length <= MaxLine {
			c.data = append(c.data, part...)
		}
	}
	if c.size += length; length > MaxLine {
		c.data = append(c.data[:start:start], '\n')
		c.skipped++
	}
}

// readExport reads OpenCode's one JSON object a message at a time.
func readExport(reader io.Reader, emit func(chunk) bool) bool {
	decoder := json.NewDecoder(reader)
	more, offset := true, int64(0)
	value := func(wanted bool) error {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if err == nil && wanted {
			more = emit(chunk{data: raw, export: true, size: int(decoder.InputOffset() - offset)})
			offset = decoder.InputOffset()
		}
		return err
	}
	// members reads an object or array; read takes one member.
	members := func(read func() error) error {
		_, err := decoder.Token()
		for err == nil && more && decoder.More() {
			err = read()
		}
		if err == nil && more {
			_, err = decoder.Token()
		}
		return err
	}
	var err error
	for err == nil && more && decoder.More() { // exports may follow each other
		err = members(func() error {
			switch name, err := decoder.Token(); {
			case err != nil:
				return err
			case name == "messages":
				return members(func() error { return value(true) })
			default:
				return value(name == "info")
			}
		})
	}
	if err != nil && more {
		return emit(chunk{skipped: 1})
	}
	return more
}
