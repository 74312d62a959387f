package engine

import (
	"bufio"
	"cmp"
	"errors"
	"io"

	"github.com/perimeter/perimeter/internal/engine/harness"
)

// runServer answers each line of input, a payload, with one line of output,
// in order, until the input ends. An allowed call is answered with {}.
//
// It also ends after a call that passed the deadline, whose work cannot be
// stopped, and when the policy is broken, so that the next start rereads it.
func (c *checker) runServer() int {
	in := bufio.NewReaderSize(c.stdin, 64<<10)
	for {
		line, err := readLine(in)
		if err != nil {
			return 0
		}
		reply, late := c.answer(func() (*harness.Payload, error) { return c.decode(line) })
		if _, err := io.WriteString(c.stdout, cmp.Or(reply.Stdout, "{}\n")); err != nil || late || c.broken != nil {
			return 0
		}
	}
}

// readLine returns the next line, of which it keeps little more than [MaxPayload].
func readLine(in *bufio.Reader) ([]byte, error) {
	var line []byte
	for {
		part, err := in.ReadSlice('\n')
		if len(line) <= MaxPayload {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}
