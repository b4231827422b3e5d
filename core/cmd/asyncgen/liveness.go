package main

import (
	"maps"
	"slices"
)

type varSet map[*variable]bool

// liveness drops unreachable code, gives each variable a home, and finds the
// fields to clear at each await. It returns the variables that the constructor sets.
func (m *machine) liveness() (atStart varSet) {
	m.prune()
	m.placeInBlocks()
	next := m.successors()
	live := m.liveBefore(next)
	atStart = varSet{}
	for _, v := range m.params {
		if live[0][v] || v.pinned {
			v.home, atStart[v] = inField, true
		}
	}
	for i, in := range m.body {
		if in.resumes() {
			for v := range live[i] {
				v.home = inField
			}
		}
	}
	for _, v := range m.vars {
		// A field cannot have a local type, so it holds a box as an any.
		v.boxed = v.boxed || v.home == inField && m.spell(v.typ).local
	}
	m.clearDead(next, m.liveBefore(next), atStart) // the new boxes live longer than their values
	return atStart
}

func (in *instr) resumes() bool { return in.label != nil && in.label.state > 0 }

// successors returns, for each instr, the indexes of those that can follow it.
func (m *machine) successors() [][]int {
	index := map[*label]int{}
	for i, in := range m.body {
		index[in.label] = i
	}
	next := make([][]int, len(m.body))
	for i, in := range m.body {
		if !in.final && i+1 < len(m.body) {
			next[i] = append(next[i], i+1)
		}
		for p := range in.code.leaves() {
			if l, ok := p.(*label); ok {
				next[i] = append(next[i], index[l])
			}
		}
	}
	return next
}

// prune removes what the compiler or vet would reject: unreachable statements
// and unused labels. A jump to the next statement goes too.
func (m *machine) prune() {
	next, reached := m.successors(), map[*instr]bool{}
	var visit func(i int)
	visit = func(i int) {
		if !reached[m.body[i]] {
			reached[m.body[i]] = true
			for _, j := range next[i] {
				visit(j)
			}
		}
	}
	visit(0)
	m.body = slices.DeleteFunc(m.body, func(in *instr) bool { return !reached[in] })

	used := map[*label]bool{}
	for i, in := range m.body {
		if len(in.code) == 1 && i+1 < len(m.body) && m.body[i+1].label != nil && jumpOf(in.code[0]) == m.body[i+1].label {
			reached[in] = false
			continue
		}
		for p := range in.code.leaves() {
			used[jumpOf(p)] = true
		}
	}
	m.body = slices.DeleteFunc(m.body, func(in *instr) bool {
		return !reached[in] || in.label != nil && !used[in.label] && !in.resumes()
	})
}

func jumpOf(p piece) *label {
	l, _ := p.(*label)
	return l
}

// placeInBlocks finds the variables that are declared and used between the same
// two labels. Those need no help: Go itself scopes and captures them. Of the
// others, it boxes those that a pointer or a closure can tell from a copy.
func (m *machine) placeInBlocks() {
	block, blockOf, shared := 0, map[*variable]int{}, varSet{}
	note := func(c code) {
		for p, v := range c.variables() {
			if v.home != inBlock || blockOf[v] != block {
				v.home = inPoll
			}
			_, isWrite := p.(written)
			_, isCapture := p.(captured)
			v.read, shared[v] = v.read || !isWrite, shared[v] || isCapture
		}
	}
	for _, in := range m.body {
		if in.label != nil {
			block++
		}
		for _, v := range in.declares {
			if v.home == nowhere {
				v.home, blockOf[v] = inBlock, block
			}
		}
		note(in.all())
	}
	for _, r := range m.replays {
		note(r.stmt)
	}
	for _, v := range m.vars {
		if v.pinned {
			v.home = inField
		}
		v.boxed = v.home > inBlock && v.obj != nil && (m.addressed[v.obj] || shared[v] && m.mutated[v.obj])
	}
}

// liveBefore returns, for each instr, the variables whose values may yet be read.
func (m *machine) liveBefore(next [][]int) []varSet {
	live, kills := make([]varSet, len(m.body)), make([]varSet, len(m.body))
	for i, in := range m.body {
		live[i], kills[i] = in.effects()
	}
	for changed := true; changed; {
		changed = false
		for i := range slices.Backward(m.body) {
			for _, j := range next[i] {
				for v := range live[j] {
					if !kills[i][v] && !live[i][v] {
						live[i][v], changed = true, true
					}
				}
			}
		}
	}
	return live
}

// effects returns the variables whose homes an instr reads, and those that it
// surely overwrites. Assigning to a boxed variable reads the pointer to the box.
func (in *instr) effects() (reads, kills varSet) {
	reads, kills = varSet{}, varSet{}
	for p, v := range in.all().variables() {
		if _, isWrite := p.(written); !isWrite || v.boxed && !slices.Contains(in.declares, v) {
			reads[v] = true
		}
	}
	for _, p := range in.targets {
		if w, ok := p.(written); ok && !in.renews {
			kills[w.variable] = true
		}
	}
	for _, v := range in.sets {
		kills[v] = true
	}
	return reads, kills
}

// clearDead lists, at each await, the fields that may hold a pointer and are dead.
func (m *machine) clearDead(next [][]int, live []varSet, atStart varSet) {
	dirty := make([]varSet, len(m.body)) // on entry to each instr
	for i := range dirty {
		dirty[i] = varSet{}
	}
	maps.Copy(dirty[0], atStart)
	for changed := true; changed; {
		changed = false
		for i, in := range m.body {
			after := maps.Clone(dirty[i])
			for _, v := range in.all().variables() {
				if v.home == inField && !v.pinned {
					after[v] = true
				}
			}
			for v := range after {
				for _, j := range next[i] {
					if !dirty[j][v] && (live[i][v] || !in.resumes()) {
						dirty[j][v], changed = true, true
					}
				}
			}
		}
	}
	for i, in := range m.body {
		for _, v := range m.vars {
			if in.resumes() && dirty[i][v] && !live[i][v] && !v.pinned && (v.boxed || holdsPointers(v.typ)) {
				in.clears = append(in.clears, v)
			}
		}
	}
}
