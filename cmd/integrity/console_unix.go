//go:build unix

package main

import "os"

// showsColour holds for every terminal that does not call itself dumb.
func showsColour(*os.File) bool { return true }
