package engine

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/perimeter/perimeter/internal/engine/harness"
)

// MaxPayload is the size of the largest payload that is judged.
const MaxPayload = 64 << 20

// largePayload is the size from which a payload gets all its room at once.
// Only the part that is filled takes memory, and growing would take it thrice.
const largePayload = 4 << 20

// readPayload reads and decodes the call. The payload is nil if nothing was read.
func (c *checker) readPayload() (*harness.Payload, error) {
	if c.direct {
		return harness.Direct(c.registered(), c.tool), nil
	}
	data, err := readAll(c.stdin)
	if err != nil {
		return nil, fmt.Errorf("read the payload: %w", err)
	}
	return c.decode(data)
}

func (c *checker) decode(data []byte) (*harness.Payload, error) {
	if len(data) > MaxPayload {
		p, _ := harness.Decode(c.registered(), data[:largePayload]) // its start tells who sent it
		return p, fmt.Errorf("the payload is over the limit of %d MiB", MaxPayload>>20)
	}
	return harness.Decode(c.registered(), data)
}

// readAll reads to the end, even of too large a payload: a harness may take a
// broken pipe for a crash.
func readAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, largePayload))
	if err != nil || len(data) < largePayload {
		return data, err
	}
	all := buffer(data)
	_, err = io.Copy(&all, r)
	return all, err
}

func readLine(r *bufio.Reader) ([]byte, error) {
	var line buffer
	for {
		part, err := r.ReadSlice('\n')
		_, _ = line.Write(part) // never fails
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// buffer keeps what is written to it, up to one byte more than [MaxPayload].
type buffer []byte

func (b *buffer) Write(p []byte) (int, error) {
	const room = MaxPayload + 1
	if len(*b) >= largePayload && cap(*b) < room {
		*b = append(make(buffer, 0, room), *b...)
	}
	*b = append(*b, p[:min(len(p), room-len(*b))]...)
	return len(p), nil
}
