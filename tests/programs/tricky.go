// Tricky.inNative in Go, whose code runs on stacks of its own.
package main

import "C"

var sink uint64

//go:noinline
func spinInGo() {
	for {
		sink++
	}
}

//export Java_Tricky_inNative
func Java_Tricky_inNative() {
	spinInGo()
}

func main() {}
