package engine

import (
	"bufio"
	"cmp"

	"github.com/perimeter/perimeter/internal/engine/harness"
)

// runServer answers each line of input, a payload, with one line of output,
// in order, until the input ends. An allowed call is answered with {}.
func (c *checker) runServer() {
	in := bufio.NewReaderSize(c.stdin, 64<<10)
	send := func(reply harness.Reply) { write(c.stdout, cmp.Or(reply.Stdout, "{}\n")) }
	for {
		line, err := readLine(in)
		if err != nil {
			return
		}
		c.chooseProfile()
		c.answer(func() (*harness.Payload, error) { return c.decode(line) }, send)
	}
}
