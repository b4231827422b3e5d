// Package streamtest tests a handler against a network that misbehaves, without a
// socket and without waiting.
//
// [Pair] is a connection in memory whose reads and writes come up short, are
// delayed, stall or are reset, as a seed decides. [Run] runs a test for many seeds
// in the virtual time of testing/synctest, and says how to replay one that fails.
package streamtest
