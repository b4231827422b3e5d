// Installcheck installs the last commit as an outsider would, with the README's
// own commands, and runs the README's first program on each poller. It does so
// from a git URL and from a module proxy made of files. Run it from the examples
// folder.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rouse-rt/rouse/examples/internal/child"
	"github.com/rouse-rt/rouse/examples/internal/manual"
	"github.com/rouse-rt/rouse/examples/internal/wsclient"
	"github.com/rouse-rt/rouse/examples/pollers"
)

const repository = "github.com/rouse-rt/rouse"

func main() {
	dir, err := os.MkdirTemp("", "rouse-install")
	if err == nil {
		err = errors.Join(check(dir), os.RemoveAll(dir))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// shell runs a script and returns its output.
func shell(dir, script string, env ...string) (string, error) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s\n%s%w", script, out, err)
	}
	return strings.TrimSpace(string(out)), nil
}

// A readme has what the README tells a new user to type.
type readme struct{ program, useClone, install string }

func readReadme(path string) (r readme, err error) {
	block := func(language, containing string) string {
		blocks, readErr := manual.Blocks(path, language)
		i := slices.IndexFunc(blocks, func(b string) bool { return strings.Contains(b, containing) })
		if i < 0 {
			err = errors.Join(err, readErr, fmt.Errorf("%s has no %s block with %q", path, language, containing))
			return ""
		}
		return blocks[i]
	}
	r = readme{block("go", "package main"), block("sh", "GOPRIVATE"), block("sh", "go mod init")}
	return r, err
}

func check(dir string) error {
	clone := filepath.Join(dir, "rouse")
	if _, err := shell("..", `git init -q -b main "$CLONE"; git -C "$CLONE" pull -q "$PWD" HEAD`, "CLONE="+clone); err != nil {
		return err
	}
	r, err := readReadme(filepath.Join(clone, "README.md"))
	if err != nil {
		return err
	}
	proxy := filepath.Join(dir, "proxy")
	if err := buildProxy(proxy, clone); err != nil {
		return err
	}
	// Other modules come from the usual cache first, which this check leaves alone.
	others, err := shell(dir, `echo "file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)"`)
	if err != nil {
		return err
	}
	for i, route := range []struct{ name, setUp string }{
		{"a git URL", r.useClone},
		{"module zips", fmt.Sprintf("export GOPROXY=file://%s,$GOPROXY GONOSUMDB=%s\n", proxy, repository)},
	} {
		env := []string{"ROUSE=" + clone, "GOWORK=off", "GOPROXY=" + others, "GOFLAGS=-modcacherw -trimpath",
			"GOMODCACHE=" + filepath.Join(dir, fmt.Sprint("cache", i))}
		for _, p := range pollers.All {
			if err := r.try(filepath.Join(dir, fmt.Sprint(p.Name, i)), p.Name, route.setUp, env); err != nil {
				return fmt.Errorf("poller-%s from %s: %w", p.Name, route.name, err)
			}
			fmt.Printf("core, websocket, poller-%s and asyncgen install from %s, and the first program delivers\n", p.Name, route.name)
		}
	}
	return nil
}

// try follows the README in an empty folder, with another poller's name put in.
func (r readme) try(dir, poller, setUp string, env []string) error {
	swap := strings.NewReplacer("poller-syscall", "poller-"+poller, "syscallpoller", poller+"poller")
	install := strings.NewReplacer("go run .", "go build -o hello .",
		"poller-syscall@main", fmt.Sprintf("poller-syscall@main %s/poller-%s@main", repository, poller)).Replace(r.install)
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(swap.Replace(r.program)), 0o644); err != nil {
		return err
	}
	modules, err := shell(dir, setUp+install+"go mod tidy\ngo vet .\necho modules:\n"+
		"go list -deps -f '{{with .Module}}{{.Path}}{{end}}' "+repository+"/core/nethttp "+repository+"/core/pubsub | sort -u", env...)
	if err != nil {
		return err
	}
	if _, linked, _ := strings.Cut(modules, "modules:"); len(strings.Fields(linked)) != 2 {
		return fmt.Errorf("core should need x/sys alone:%s", linked)
	}
	s, err := child.Start(exec.Command(filepath.Join(dir, "hello")))
	if err != nil {
		return err
	}
	return errors.Join(wsclient.CheckDelivery(s.Addr, 3, 10, nil), s.Stop(20*time.Second))
}
