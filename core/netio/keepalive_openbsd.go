package netio

// OpenBSD sets keep-alive times for the whole system only.
var keepAliveOptions [0]int
