//go:build race

package stream

// poison makes the use of a released frame show.
func poison(p []byte) {
	for i := range p {
		p[i] = 0xDB
	}
}
