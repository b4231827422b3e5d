//go:build race

package bufpool

// Poison makes the use of released bytes show.
func Poison(p []byte) {
	for i := range p {
		p[i] = 0xDB
	}
}
