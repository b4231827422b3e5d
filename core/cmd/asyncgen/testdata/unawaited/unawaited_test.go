package unawaited

func inTest() {
	made() // want future of made is never awaited
}
