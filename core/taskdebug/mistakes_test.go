package taskdebug_test

import (
	"time"

	"github.com/rouse-rt/rouse/core"
	"github.com/rouse-rt/rouse/core/tasksync"
)

//go:generate go run github.com/rouse-rt/rouse/core/cmd/asyncgen

// This file has the three mistakes of docs/debugging.md.

// A mailbox is a future for one letter.
type mailbox struct{ letter string }

func (m *mailbox) Poll(*core.Context) (string, error) {
	if m.letter == "" {
		return "", core.ErrPending // and nobody has the waker
	}
	return m.letter, nil
}

//rouse:future
func readMail(co *core.Co, m *mailbox) error {
	return core.Do(co, m)
}

type account struct {
	mu      tasksync.Mutex
	balance int
}

//rouse:future
func (a *account) withdraw(co *core.Co, amount int) (bool, error) {
	if err := core.Do(co, a.mu.Lock()); err != nil {
		return false, err
	}
	if amount > a.balance {
		return false, nil // with the lock held
	}
	a.balance -= amount
	a.mu.Unlock()
	return true, nil
}

//rouse:future
func customer(co *core.Co, name string, a *account, amount int) error {
	co.Context().SetLabel(name)
	_, err := a.withdraw(co, amount)
	return err
}

// lookUp stands for a database driver, or any other code that blocks.
func lookUp() { time.Sleep(1500 * time.Millisecond) }

//rouse:future
func logIn(co *core.Co) error {
	lookUp()
	return core.Do(co, core.Sleep(time.Hour))
}
