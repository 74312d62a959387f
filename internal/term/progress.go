package term

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// Progress is a bar on one line of a terminal. Anywhere else it draws nothing.
type Progress struct {
	w     io.Writer
	drawn time.Time
}

// NewProgress returns a bar that appears only if the work takes a moment.
func NewProgress(w io.Writer) *Progress {
	if !IsTerminal(w) {
		w = io.Discard
	}
	return &Progress{w, time.Now()}
}

// Set shows how much is done, with a note beside it.
func (p *Progress) Set(done, total int64, note func() string) {
	const cells, pause = 30, 100 * time.Millisecond
	if time.Since(p.drawn) < pause {
		return
	}
	p.drawn = time.Now()
	percent := int(100 * done / max(total, done, 1))
	fmt.Fprintf(p.w, "\r[%-*s] %3d%% %s\x1b[K", cells, strings.Repeat("=", percent*cells/100), percent, note())
}

// Clear takes the bar away.
func (p *Progress) Clear() { fmt.Fprint(p.w, "\r\x1b[K") }
