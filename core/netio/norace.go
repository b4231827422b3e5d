//go:build unix && !race

package netio

func kernelRead([]byte)  {}
func kernelWrote([]byte) {}
