//go:build linux

package harness

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// clockTick is the unit of CPU time in /proc. Linux keeps it fixed for user space, whatever the kernel's own tick is.
const clockTick = 10 * time.Millisecond

// cpuTime returns the user and system time that all threads of a process have used so far.
func cpuTime(pid int) (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	return parseCPUTime(string(stat))
}

// parseCPUTime reads the sum of user and system time from the content of /proc/PID/stat.
func parseCPUTime(stat string) (time.Duration, error) {
	// The second field is the program's name in parentheses, which may itself contain spaces and parentheses, so the
	// fields are counted from the third. User and system time are the 14th and 15th.
	const (
		userIndex   = 14 - 3
		systemIndex = 15 - 3
	)
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) <= systemIndex {
		return 0, fmt.Errorf("no CPU time in %q", stat)
	}
	var userTicks, systemTicks int64
	_, err := fmt.Sscan(fields[userIndex]+" "+fields[systemIndex], &userTicks, &systemTicks)
	return time.Duration(userTicks+systemTicks) * clockTick, err
}

// PeakMiB returns the peak resident memory of a running process.
func PeakMiB(pid int) (float64, error) {
	return statusMiB(pid, "VmHWM:")
}

// statusMiB returns the named amount of memory in /proc/PID/status.
func statusMiB(pid int, name string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	kiB, err := ParseNamedValue(string(status), name)
	return kiB / 1024, err
}

// ParseNamedValue finds the line of text whose first word is name, and returns its second word as a number. Both
// /proc/PID/status and Prometheus metrics have lines of that form.
func ParseNamedValue(text, name string) (float64, error) {
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) >= 2 && fields[0] == name {
			return strconv.ParseFloat(fields[1], 64)
		}
	}
	return 0, fmt.Errorf("%s is not reported", name)
}

// machineTicks is the time that all cores of the machine have spent since boot.
type machineTicks struct {
	// steal is the time in which the hypervisor ran other virtual machines although this one had work to do.
	steal float64
	total float64
}

// readMachineTicks returns zeros if Linux does not report the times.
func readMachineTicks() machineTicks {
	stat, _ := os.ReadFile("/proc/stat")
	return parseMachineTicks(string(stat))
}

// parseMachineTicks reads the first line of /proc/stat, in which steal time is the eighth number. The numbers after it
// are guest times. They are left out of the total, because the earlier numbers include them.
func parseMachineTicks(stat string) machineTicks {
	const stealIndex = 8
	fields := strings.Fields(stat)
	if len(fields) <= stealIndex {
		return machineTicks{}
	}
	var ticks machineTicks
	for i := 1; i <= stealIndex; i++ {
		value, _ := strconv.ParseFloat(fields[i], 64)
		ticks.total += value
		if i == stealIndex {
			ticks.steal = value
		}
	}
	return ticks
}

// stealPercentSince returns the steal time since an earlier reading, as a percentage of the time of all cores.
func (t machineTicks) stealPercentSince(earlier machineTicks) float64 {
	return 100 * (t.steal - earlier.steal) / max(1, t.total-earlier.total)
}
