package main

import (
	"runtime"
	rundebug "runtime/debug"
)

// putOffFirstCollection lets the heap grow to 32 MB before Go first collects it, where it would at 4 MB.
// Each collection holds up the debugger, and so the program that waits for it while its driver loads.
func putOffFirstCollection() {
	usual := rundebug.SetGCPercent(800)
	runtime.AddCleanup(new([64]byte), func(percent int) { rundebug.SetGCPercent(percent) }, usual)
}
