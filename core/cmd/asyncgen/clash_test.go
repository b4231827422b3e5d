package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestClashOfMachineNamesIsOneError(t *testing.T) {
	m := newModule(t)
	m.write("a.go", marked("m", "(s *srv) run", sleep)+"type srv struct{}\nvar _ = core.Spawn(nil, new(srv).runFuture())\n")
	m.write("b.go", marked("m", "srvRun", "return new(srv).run(co)"))
	m.write("b_test.go", "package m\n")
	for _, err := range []error{m.generate(), m.verify()} {
		require.ErrorContains(t, err, "b.go:4:6: the futures of srv.run and srvRun would both be named srvRunMachine; rename one of the two")
	}
	assert.NotContains(t, m.generate().Error(), "\n")

	m.write("b.go", "package m\nfunc srvRun() {}\n")
	assert.NoError(t, m.generate())
}
