package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

// buildProxy lays out every module of the clone as a module proxy does, with
// "main" resolving to the clone's commit.
func buildProxy(proxy, clone string) error {
	commit, err := shell(clone, "git rev-parse HEAD")
	if err != nil {
		return err
	}
	version := module.PseudoVersion("", "", time.Now(), commit[:12])
	text, err := os.ReadFile(filepath.Join(clone, "go.work"))
	if err != nil {
		return err
	}
	work, err := modfile.ParseWork("go.work", text, nil)
	if err != nil {
		return err
	}
	for _, use := range work.Use {
		m := module.Version{Path: repository + strings.TrimPrefix(use.Path, "."), Version: version}
		if err := publish(filepath.Join(proxy, m.Path, "@v"), m, filepath.Join(clone, use.Path)); err != nil {
			return err
		}
	}
	return nil
}

func publish(dir string, m module.Version, source string) error {
	var archive bytes.Buffer
	goMod, err := os.ReadFile(filepath.Join(source, "go.mod"))
	if err := errors.Join(err, zip.CreateFromDir(&archive, m, source), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	info := fmt.Appendf(nil, `{"Version":%q}`, m.Version)
	for name, content := range map[string][]byte{
		"main.info": info, m.Version + ".info": info, m.Version + ".mod": goMod, m.Version + ".zip": archive.Bytes(),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
