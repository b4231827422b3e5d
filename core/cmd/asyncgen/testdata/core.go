// Package core stands in for the real one, which this module does not require.
package core

import "fmt"

type (
	Co                struct{}
	Context           struct{}
	Void              = struct{}
	Future[T any]     interface{ Poll(*Context) (T, error) }
	JoinHandle[T any] struct{ Future[T] }
	Coroutine[T any]  struct{ Future[T] }
	Timer             struct{ Future[Void] }
)

var ErrPending, ErrCanceled = fmt.Errorf("pending"), fmt.Errorf("canceled")

func (*Co) Context() *Context                         { return nil }
func (*Co) Err() error                                { return nil }
func Await[T any, F Future[T]](_ *Co, f F) (T, error) { return f.Poll(nil) }
func Do[T any, F Future[T]](*Co, F) error             { return nil }
func Spawn[T any, F Future[T]](any, F) *JoinHandle[T] { return nil }
func Async[T any](func(*Co) (T, error)) *Coroutine[T] { return nil }
func AsyncVoid(func(*Co) error) *Coroutine[Void]      { return nil }
func Sleep(int) *Timer                                { return nil }
func (t *Timer) Reset() *Timer                        { return t }
func Cancel[F any](F)                                 {}
func Final(err error) error                           { return err }

type Description struct{}

func (*Description) Add(string) {}

func Describe[F any](*Description, F) {}
