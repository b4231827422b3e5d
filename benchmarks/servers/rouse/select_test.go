//go:build unix

package main

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSelectLoopsHaveSmallMachines(t *testing.T) {
	assert.LessOrEqual(t, int(reflect.TypeFor[selectLoopMachine]().Size()), 88)
	assert.LessOrEqual(t, int(reflect.TypeFor[selectLoop5Machine]().Size()), 96)
}
