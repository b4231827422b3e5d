// Package waittest has only tests: what must hold for every future that waits,
// checked from one table.
package waittest
