package core

import (
	"math/bits"
	"time"
)

const (
	tick      = instant(time.Millisecond)
	slotBits  = 6
	slotCount = 1 << slotBits
	levels    = 8 // 48 bits of ticks cover every instant
)

// A wheel holds an executor's pending timers, with constant-time insertion and
// removal. Level n sorts by the nth group of slotBits bits of a timer's tick;
// a timer is filed at the highest group in which its tick differs from elapsed,
// and filed again, lower, when elapsed reaches its slot.
type wheel struct {
	origin   instant // tick 0
	elapsed  uint64  // every tick up to this one has fired
	count    int
	occupied [levels]uint64
	slots    [levels * slotCount]*Timer // heads of circular lists
}

// tickOf rounds up, so that no timer fires early.
func (w *wheel) tickOf(when instant) uint64 {
	return uint64(max(when-w.origin-1, 0)/tick) + 1
}

func (w *wheel) insert(t *Timer) {
	at := max(w.tickOf(t.when), w.elapsed+1)
	level := (bits.Len64(at^w.elapsed) - 1) / slotBits
	index := int(at >> (level * slotBits) % slotCount)
	t.slot = uint16(level*slotCount + index)
	if head := w.slots[t.slot]; head == nil {
		t.prev, t.next = t, t
		w.slots[t.slot] = t
		w.occupied[level] |= 1 << index
	} else {
		t.prev, t.next = head.prev, head
		t.prev.next, head.prev = t, t
	}
	w.count++
}

func (w *wheel) remove(t *Timer) {
	if t.next == t {
		w.slots[t.slot] = nil
		w.occupied[t.slot/slotCount] &^= 1 << (t.slot % slotCount)
	} else {
		t.prev.next, t.next.prev = t.next, t.prev
		if w.slots[t.slot] == t {
			w.slots[t.slot] = t.next
		}
	}
	t.prev, t.next = nil, nil
	w.count--
}

// move changes the time of a filed timer. It stays where it is if its slot comes
// up in time, so pushing back an idle timeout touches no other timer.
func (w *wheel) move(t *Timer, when instant) {
	later := when >= t.when
	t.when = when
	if !later && w.tickOf(when) < w.startOf(int(t.slot)) {
		w.remove(t)
		w.insert(t)
	}
}

// startOf returns the tick at which a slot comes up.
func (w *wheel) startOf(slot int) uint64 {
	shift := slot / slotCount * slotBits
	return (w.elapsed>>shift&^(slotCount-1) | uint64(slot%slotCount)) << shift
}

// first returns the occupied slot that comes up next. The wheel is not empty.
func (w *wheel) first() int {
	level := 0
	for w.occupied[level] == 0 {
		level++
	}
	return level*slotCount + bits.TrailingZeros64(w.occupied[level])
}

// untilNext returns how long the executor may sleep, or -1 for no limit.
func (w *wheel) untilNext(now instant) time.Duration {
	if w.count == 0 {
		return -1
	}
	const farthest = uint64(1 << 62 / tick) // keeps the product below from overflowing
	start := instant(min(w.startOf(w.first()), farthest)) * tick
	return time.Duration(max(start-(now-w.origin), 0))
}

func (w *wheel) fire(t *Timer, cx *Context) {
	w.remove(t)
	t.fired = true
	t.waiters.Wake(cx)
}

// advance fires the timers that are due.
func (w *wheel) advance(now instant, cx *Context) {
	target := uint64(max(now-w.origin, 0) / tick)
	for w.count > 0 {
		slot := w.first()
		start := w.startOf(slot)
		if start > target {
			break
		}
		w.elapsed = start
		for t := w.slots[slot]; t != nil; t = w.slots[slot] {
			if w.tickOf(t.when) <= start {
				w.fire(t, cx)
			} else {
				w.remove(t)
				w.insert(t)
			}
		}
	}
	w.elapsed = max(w.elapsed, target)
}
