package main

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A problem is something for the user to fix, at a place in a file.
type problem struct {
	at   token.Position
	text string
}

type problems []problem

func (ps *problems) add(at token.Position, format string, args ...any) {
	*ps = append(*ps, problem{at, fmt.Sprintf(format, args...)})
}

// err lists the problems, one a line, or returns nil if there are none.
func (ps problems) err() error {
	if len(ps) == 0 {
		return nil
	}
	slices.SortStableFunc(ps, func(a, b problem) int {
		return cmp.Or(cmp.Compare(a.at.Filename, b.at.Filename), a.at.Line-b.at.Line, a.at.Column-b.at.Column)
	})
	wd, _ := os.Getwd() // without it, paths stay absolute
	var lines []string
	for _, p := range ps {
		if rel, err := filepath.Rel(wd, p.at.Filename); err == nil && filepath.IsLocal(rel) {
			p.at.Filename = rel
		}
		if line := fmt.Sprintf("%s: %s", p.at, p.text); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return errors.New(strings.Join(lines, "\n"))
}
