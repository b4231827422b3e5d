//go:build unix || windows

package sock

import (
	"errors"
	"os"
)

// PortableNet applies [Portable] to the errno inside an error of package net's.
func PortableNet(err error) error {
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		call.Err = Portable(call.Err)
	}
	return err
}
