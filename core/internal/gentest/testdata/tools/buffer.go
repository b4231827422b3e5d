// Package user has marked functions for Go's tools to look at.
package user

import "github.com/rouse-rt/rouse/core"

type buffer struct{ data []byte }

//rouse:future
func (b *buffer) grow(co *core.Co, sizes ...int) error {
	for _, size := range sizes {
		b.data = make([]byte, size)
		if err := core.Do(co, core.Yield(co.Context())); err != nil {
			return err
		}
	}
	return nil
}

//rouse:future
func size(co *core.Co, b *buffer) (int, error) {
	err := core.Do(co, b.growFuture(1<<20, 2<<20))
	return len(b.data), err
}
