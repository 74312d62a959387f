package replay

import (
	"iter"
	"runtime"
)

// bytesInFlight bounds the input that one stage of the pipeline holds.
const bytesInFlight = 2 << 20

// parallel applies work to each value on all processors, and yields the
// results in order. Each value comes with its size in bytes.
func parallel[In, Out any](values iter.Seq2[In, int], work func(In) Out) iter.Seq[Out] {
	type job struct {
		result chan Out
		size   int
	}
	return func(yield func(Out) bool) {
		var queue []job
		held, most := 0, 2*runtime.GOMAXPROCS(0)
		next := func() bool {
			first := queue[0]
			queue, held = queue[1:], held-first.size
			return yield(<-first.result)
		}
		for value, size := range values {
			result := make(chan Out, 1)
			go func() { result <- work(value) }()
			queue, held = append(queue, job{result, size}), held+size
			for len(queue) > most || held > bytesInFlight {
				if !next() {
					return
				}
			}
		}
		for len(queue) > 0 {
			if !next() {
				return
			}
		}
	}
}
