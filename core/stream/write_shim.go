package stream

// Write is the old name of [Stream.WriteAll].
func (s *Stream) Write(p []byte) WriteAllFuture { return s.WriteAll(p) }

// WriteFuture is the old name of [WriteAllFuture].
type WriteFuture = WriteAllFuture
