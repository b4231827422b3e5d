package unawaited

func inTest() {
	made() // want `the future of made is never awaited`
}
