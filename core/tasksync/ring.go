package tasksync

import "weak"

// keptSlots is the size up to which an empty ring holds on to its room.
const keptSlots = 4

// A ring is a first-in first-out buffer that takes memory as it fills. While it
// is empty a large one holds its room only weakly, so a busy channel reuses it
// and an idle one loses it to the collector.
type ring[T any] struct {
	slots     *[]T
	idle      weak.Pointer[[]T] // to slots, once there are more than keptSlots
	head, len int
}

// push adds v. The caller keeps len within limit.
func (r *ring[T]) push(v T, limit int) {
	if r.slots == nil || r.len == len(*r.slots) {
		r.grow(limit)
	}
	slots := *r.slots
	i := r.head + r.len
	if i >= len(slots) {
		i -= len(slots)
	}
	slots[i] = v
	r.len++
}

func (r *ring[T]) pop() (v T) {
	slots := *r.slots
	v, slots[r.head] = slots[r.head], v
	if r.head++; r.head == len(slots) {
		r.head = 0
	}
	if r.len--; r.len == 0 && len(slots) > keptSlots {
		r.slots, r.head = nil, 0
	}
	return v
}

func (r *ring[T]) grow(limit int) {
	if r.slots == nil {
		if r.slots = r.idle.Value(); r.slots == nil {
			r.slots = new(make([]T, 1))
		}
		return
	}
	old, slots := *r.slots, make([]T, min(limit, 4*r.len))
	n := copy(slots, old[r.head:])
	copy(slots[n:], old[:r.head])
	*r.slots, r.head = slots, 0
	if len(old) <= keptSlots && len(slots) > keptSlots {
		r.idle = weak.Make(r.slots)
	}
}
