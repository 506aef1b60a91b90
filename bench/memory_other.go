//go:build !linux

package main

import "os"

// peakMemory is measured on Linux alone.
func peakMemory(*os.ProcessState) int64 { return 0 }

func forgetOwnPeak() {}

func residentMemory(int) int64 { return 0 }
