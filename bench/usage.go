//go:build linux

package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// clockTick is the unit of time in /proc, which Linux fixes for user space.
const clockTick = 10 * time.Millisecond

// cpuTime returns the user and system time that all threads have used so far.
func (p *process) cpuTime() (time.Duration, error) {
	used, err := cpuTimeOf(strconv.Itoa(p.os.Pid))
	if err != nil {
		return 0, fmt.Errorf("%s is gone: %w", p.name, err)
	}
	return used, nil
}

func cpuTimeOf(pid string) (time.Duration, error) {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	if err != nil {
		return 0, err
	}
	return parseCPUTime(string(stat))
}

// peakMiB returns the most memory that the process has had resident.
func (p *process) peakMiB() (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.os.Pid))
	if err != nil {
		return 0, fmt.Errorf("%s is gone: %w", p.name, err)
	}
	kiB, err := numberAfter(string(status), "VmHWM:")
	return kiB / 1024, err
}

func parseCPUTime(stat string) (time.Duration, error) {
	// The second field is a name in brackets that may hold anything, so count
	// from the third. User and system time are the 14th and 15th.
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) < 13 {
		return 0, fmt.Errorf("no CPU time in %q", stat)
	}
	var user, system time.Duration
	_, err := fmt.Sscan(fields[11]+" "+fields[12], &user, &system)
	return (user + system) * clockTick, err
}

// numberAfter reads a value from lines of "name value", which is the form of
// both /proc/PID/status and Prometheus metrics.
func numberAfter(text, name string) (float64, error) {
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) >= 2 && fields[0] == name {
			return strconv.ParseFloat(fields[1], 64)
		}
	}
	return 0, fmt.Errorf("%s is not reported", name)
}
