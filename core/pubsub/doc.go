// Package pubsub sends messages to the connections that subscribe to a topic, for
// any protocol and across executors.
//
// A subscriber needs no task, queue or select: its executor writes to its send
// queue. A publish crosses to each executor once, and an executor takes up to 64
// waiting messages before it writes, so a burst costs a subscriber one system call.
// All subscribers get the messages of a [Hub] in one order, whatever their topics.
package pubsub
