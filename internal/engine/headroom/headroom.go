// Package headroom grows the main goroutine's stack before other packages are
// initialised, which saves about 4% of a checker's whole run.
//
// To grow a stack, the runtime looks up every function on it, and each look-up
// faults in another part of the binary. Left alone, that happens deep inside
// the shell parser's initialisers and again in the parser. Here it happens
// once, under three frames. The package must import nothing, to run first.
package headroom

// size makes the stack 32 KiB, which an ordinary call stays within.
const size = 20 << 10

func init() { reserve(0) }

// reserve has a large frame, and does not touch it when i is zero.
//
//go:noinline
func reserve(i int) byte {
	if i == 0 {
		return 0
	}
	var frame [size]byte
	frame[i] = 1
	return frame[i/2]
}
