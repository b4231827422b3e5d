// Package sock gives the socket calls of Unix and of Winsock one form: that of
// package syscall on Unix, with a descriptor as an int.
//
// On Windows the constants syscall.EAGAIN, ECONNRESET and so on are invented, and
// no call returns them. Here a call that has to wait or be made again does return
// the Unix name, such as EAGAIN or EINPROGRESS. Any other error is Winsock's own;
// see [Portable].
package sock
