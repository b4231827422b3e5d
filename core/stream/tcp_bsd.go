//go:build unix && !linux && !darwin

package stream

import "errors"

func unacknowledged(int) (int, error) { return 0, errors.ErrUnsupported }
