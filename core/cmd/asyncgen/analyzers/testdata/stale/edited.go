package stale // want `this file has changed since edited.async.go was generated from it; run go generate`
