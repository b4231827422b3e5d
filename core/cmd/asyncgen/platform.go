package main

import (
	"errors"
	"fmt"
	"go/build"
	"go/build/constraint"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// platforms has each operating system and each architecture at least once.
const platforms = `linux/amd64 darwin/arm64 freebsd/amd64 netbsd/amd64 openbsd/amd64 windows/amd64
	linux/arm64 linux/386 linux/arm darwin/amd64 freebsd/arm64 netbsd/arm64 openbsd/arm64 windows/arm64
	dragonfly/amd64 solaris/amd64 illumos/amd64 aix/ppc64 plan9/amd64 js/wasm wasip1/wasm android/arm64
	linux/riscv64 linux/loong64 linux/ppc64le linux/s390x linux/mips linux/mipsle linux/mips64 linux/mips64le`

// survey notes the output in a package's directory that has lost its source,
// and the marked files that this build configuration leaves out.
func (j *job) survey(meta *packages.Package) error {
	for _, path := range slices.Concat(meta.GoFiles, meta.IgnoredFiles) {
		if filepath.Ext(path) != ".go" {
			continue
		}
		src := readSource(token.NewFileSet(), path)
		if !isOutput(path, src.text) {
			if src.hasMarks() && slices.Contains(meta.IgnoredFiles, path) {
				j.excluded[path] = meta.Dir
			}
			continue
		}
		origin := readSource(token.NewFileSet(), sourcePath(path))
		if origin.err != nil && !origin.hasMarks() && !errors.Is(origin.err, fs.ErrNotExist) {
			return origin.err // a syntax error may hide its marks
		}
		if _, done := j.outputs[path]; !done && !origin.hasMarks() { // the stale test is its own origin
			j.outputs[path] = nil
		}
	}
	return nil
}

// compileExcluded compiles each file that is meant for another platform or for
// other tags, so that the output does not depend on where asyncgen runs.
func (j *job) compileExcluded(opts options) error {
	for _, path := range slices.Sorted(maps.Keys(j.excluded)) {
		src := readSource(token.NewFileSet(), path)
		if _, done := j.outputs[src.outputPath()]; done {
			continue
		}
		if other, ok := including(src, opts); ok {
			if err := j.compile(other, []string{j.excluded[path]}); err != nil {
				return err
			}
		} else {
			j.leaveAlone(src, src.outputPath(), src.outputConstraint(false))
			j.leaveAlone(src, src.coroutinesPath(), src.outputConstraint(true))
		}
	}
	return nil
}

// leaveAlone keeps an output of a source that cannot be compiled here, unless
// it would be built without that source.
func (j *job) leaveAlone(src *source, path string, want constraint.Expr) {
	switch out := readSource(token.NewFileSet(), path); {
	case out.file == nil:
	case fmt.Sprint(out.constraint()) == want.String():
		j.addStaleTest(src)
	default:
		j.outputs[path] = nil
	}
}

// outputConstraint is the source's, with or without coroutineTag.
func (s *source) outputConstraint(coroutines bool) constraint.Expr {
	var tag constraint.Expr = &constraint.TagExpr{Tag: coroutineTag}
	if !coroutines {
		tag = &constraint.NotExpr{X: tag}
	}
	if own := s.constraint(); own != nil {
		return &constraint.AndExpr{X: own, Y: tag}
	}
	return tag
}

// including looks for a build configuration that includes src.
func including(src *source, opts options) (_ options, ok bool) {
	tagSets := []string{opts.tags}
	if expr := src.constraint(); expr != nil {
		words := strings.FieldsFunc(platforms+" unix cgo gc gccgo ignore", func(r rune) bool { return r <= ' ' || r == '/' })
		expr.Eval(func(tag string) bool { // Eval visits every tag
			if !slices.Contains(words, tag) && !strings.HasPrefix(tag, "go1.") && len(tagSets) < 256 {
				for _, set := range tagSets {
					tagSets = append(tagSets, strings.TrimPrefix(set+","+tag, ","))
				}
			}
			return false
		})
	}
	for _, tags := range tagSets {
		for platform := range strings.FieldsSeq(platforms) {
			ctx := build.Default
			ctx.GOOS, ctx.GOARCH, _ = strings.Cut(platform, "/")
			ctx.BuildTags, ctx.CgoEnabled = strings.Split(tags, ","), false
			if match, _ := ctx.MatchFile(filepath.Split(src.path)); match {
				opts.tags = tags
				opts.env = slices.Concat(opts.env, []string{"GOOS=" + ctx.GOOS, "GOARCH=" + ctx.GOARCH, "CGO_ENABLED=0"})
				return opts, true
			}
		}
	}
	return opts, false
}

// constraint returns the expression of the file's //go:build line, or nil.
func (s *source) constraint() constraint.Expr {
	for _, group := range s.file.Comments {
		for _, c := range group.List {
			if c.Pos() < s.file.Package && constraint.IsGoBuild(c.Text) {
				expr, _ := constraint.Parse(c.Text) // the go command reports a bad one
				return expr
			}
		}
	}
	return nil
}
