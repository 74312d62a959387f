package engine

import (
	"bufio"
	"cmp"
	"errors"

	"github.com/perimeter/perimeter/internal/engine/harness"
)

// runServer answers each line of input, a payload, with one line of output,
// in order, until the input ends. An allowed call is answered with {}.
//
// If the policy is broken it ends after one reply, so that the next start
// reads the policy again.
func (c *checker) runServer() {
	in := bufio.NewReaderSize(c.stdin, 64<<10)
	send := func(reply harness.Reply) { write(c.stdout, cmp.Or(reply.Stdout, "{}\n")) }
	for {
		line, err := readLine(in)
		if err != nil {
			return
		}
		c.answer(func() (*harness.Payload, error) { return c.decode(line) }, send)
		if c.broken != nil {
			return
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
