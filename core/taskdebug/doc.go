// Package taskdebug serves [core.DumpTasks] over HTTP, as text: the tasks, grouped
// by where they wait, and the stack of any code that blocks an executor.
//
// A dump shows function names and labels, and costs the executors time. Mount it
// where only operators reach it, as with net/http/pprof. Unlike that package, this
// one registers nothing by itself.
package taskdebug
