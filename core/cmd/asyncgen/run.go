package main

import (
	"bytes"
	"errors"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"slices"
)

type options struct {
	dir   string // where patterns are resolved; empty for the working directory
	tags  string
	env   []string
	check bool

	inGenerate bool // go generate is running asyncgen
}

// retired takes the place of output that is no longer wanted while go generate
// runs, which lists its files first and stops at one that has gone since.
const retired = header + `

//go:build ignore

// This file is no longer needed. Delete it, or asyncgen does when it next runs.
package retired
`

func isRetired(text []byte) bool { return string(withoutCR(text)) == retired }

// A job gathers what the output files should hold, over all build
// configurations, so that nothing is written unless everything compiles.
type job struct {
	outputs  map[string][]byte // by path; nil for a file to remove
	excluded map[string]string // marked files that constraints left out, and their packages
	problems problems
	findings problems // from the analyzers; they do not keep output from being written
}

func run(opts options, patterns ...string) error {
	j := job{outputs: map[string][]byte{}, excluded: map[string]string{}}
	if err := j.compile(opts, patterns); err != nil {
		return err
	}
	if err := j.compileExcluded(opts); err != nil {
		return err
	}
	if len(j.problems) > 0 {
		j.findings = nil // they may only follow from what was refused
	}
	if opts.check || len(j.problems) == 0 {
		for _, path := range slices.Sorted(maps.Keys(j.outputs)) {
			if err := j.update(path, opts); err != nil {
				return err
			}
		}
	}
	return append(j.problems, j.findings...).err()
}

// compile runs the passes over the marked files of one build configuration.
func (j *job) compile(opts options, patterns []string) error {
	prog, roots, err := load(opts, patterns)
	if err != nil {
		return err
	}
	for _, meta := range roots {
		if err := j.survey(meta); err != nil {
			return err
		}
		var marked []*source
		for _, src := range prog.sources(meta) {
			if _, done := j.outputs[src.outputPath()]; !done && src.hasMarks() {
				j.outputs[src.outputPath()] = nil
				j.addStaleTest(src)
				marked = append(marked, src)
			}
		}
		if len(marked) > 0 && !j.compilePackage(prog.check(meta), marked) {
			for _, src := range marked {
				j.outputs[src.outputPath()], _ = os.ReadFile(src.outputPath()) // as it was
			}
		}
		if err := prog.check(meta).analyze(&j.findings); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) compilePackage(p *pkg, marked []*source) (ok bool) {
	if found := p.clashes(); len(found) > 0 {
		j.problems = append(j.problems, found...)
		return false
	}
	found := slices.Clone(p.problems)
	funcs := map[*source][]*function{}
	for _, src := range marked {
		funcs[src] = checkFile(p, src, &found)
	}
	machines, coroutines := map[*source][]byte{}, map[*source][]byte{}
	if len(found) == 0 {
		for _, src := range marked {
			machines[src] = emitFile(p, src, funcs[src], &found)
		}
	}
	if len(found) == 0 {
		for _, src := range marked {
			coroutines[src] = emitCoroutines(p, src, funcs[src], &found)
		}
		found = append(p.verify(machines), p.verify(coroutines)...)
	}
	if len(found) == 0 {
		for _, src := range marked {
			j.outputs[src.outputPath()], j.outputs[src.coroutinesPath()] = machines[src], coroutines[src]
		}
	}
	j.problems = append(j.problems, found...)
	return len(found) == 0
}

// update brings one output file up to date or, for -check, reports that it is not.
func (j *job) update(path string, opts options) error {
	want := j.outputs[path]
	have, err := os.ReadFile(path)
	missing := errors.Is(err, fs.ErrNotExist)
	at := token.Position{Filename: path, Line: 1}
	if want == nil && !missing && (opts.check && isRetired(have) || opts.inGenerate && !isRetired(have)) {
		want = []byte(retired)
	}
	switch {
	case err != nil && !missing:
		return err
	case missing == (want == nil) && bytes.Equal(withoutCR(have), withoutCR(want)):
	case !isOutput(path, have):
		j.problems.add(at, "asyncgen writes a file of this name, but did not write this one; rename it")
	case opts.check && missing:
		j.problems.add(at, "generated file is missing; run go generate")
	case opts.check:
		j.problems.add(at, "generated file is stale; run go generate")
	case want == nil:
		return os.Remove(path)
	default:
		return os.WriteFile(path, want, 0o666)
	}
	return nil
}

// withoutCR undoes what a checkout on Windows may do.
func withoutCR(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r"), nil) }
