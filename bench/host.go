//go:build linux

package main

import (
	"os"
	"strconv"
	"strings"
)

// disturbed is the percentage of stolen time from which a turn says more about
// a virtual machine's neighbours than about the server.
const disturbed = 3

// watchHost returns a function that gives the percentage of all cores' time that
// the host has since given to others, or 0 if Linux does not tell.
func watchHost() func() float64 {
	read := func() (stolen, all float64) {
		stat, _ := os.ReadFile("/proc/stat")
		return parseStolen(string(stat))
	}
	stolenBefore, allBefore := read()
	return func() float64 {
		stolen, all := read()
		return 100 * (stolen - stolenBefore) / max(1, all-allBefore)
	}
}

// parseStolen reads the first line, in which stolen time is the eighth figure.
// The later ones are parts of the first.
func parseStolen(stat string) (stolen, all float64) {
	fields := strings.Fields(stat)
	if len(fields) < 9 {
		return 0, 0
	}
	for _, field := range fields[1:9] {
		stolen, _ = strconv.ParseFloat(field, 64)
		all += stolen
	}
	return stolen, all
}
