//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// drive gives a frozen server one turn under wrk, and leaves it frozen.
func (l *lab) drive(ctx context.Context, s *server, ld load, t turn) (sample, error) {
	return l.replay(ctx, s, ld, t, s.thaw, s.freeze)
}

// replay gives a server one turn under wrk. The first request is sent as soon
// as start returns, and stop is called after the last.
func (l *lab) replay(ctx context.Context, s *server, ld load, t turn, start, stop func() error) (sample, error) {
	ctx, cancel := context.WithTimeout(ctx, t.length+30*time.Second)
	defer cancel()

	before, err := s.cpuTime()
	if err != nil {
		return sample{}, err
	}
	var stderr strings.Builder
	cmd := pinned(ctx, l.loadCore, "wrk",
		"--threads", "1",
		"--connections", strconv.Itoa(l.connections),
		"--duration", strconv.Itoa(int(t.length.Seconds())),
		"--script", "replay.lua",
		"http://"+s.addr, "--", "text", "spans", strconv.Itoa(ld.width), fmt.Sprint(t.offset))
	cmd.Dir, cmd.Stderr = ld.dir, &stderr
	gate, err := cmd.StdinPipe()
	if err != nil {
		return sample{}, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return sample{}, err
	}
	if err := cmd.Start(); err != nil {
		return sample{}, err
	}
	result, err := followWrk(stdout, func() error { return errors.Join(start(), gate.Close()) }, stop)
	if err != nil {
		cancel()
	}
	if err := errors.Join(err, cmd.Wait()); err != nil {
		return sample{}, fmt.Errorf("wrk on %s: %w\n%s", s.name, err, stderr.String())
	}

	s.answered += result.answers - result.refused
	s.abandoned += int64(l.connections)
	after, err := s.cpuTime()
	result.serverCPU = after - before
	return result, err
}

// followWrk reads wrk's output to its end. It calls start and stop as the load
// does, so that a server gets no unmeasured time while wrk reads its files.
func followWrk(output io.Reader, start, stop func() error) (sample, error) {
	result, err := sample{}, errors.New("no result was printed")
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		switch word, rest, _ := strings.Cut(lines.Text(), " "); word {
		case "START":
			if err := start(); err != nil {
				return sample{}, err
			}
		case "RESULT":
			if err := stop(); err != nil {
				return sample{}, err
			}
			result, err = parseResult(rest)
		}
	}
	return result, errors.Join(err, lines.Err())
}

func parseResult(line string) (sample, error) {
	var s sample
	_, err := fmt.Sscanf(line, "answers=%d refused=%d socket_errors=%d elapsed_us=%d p99_us=%d slowest_us=%d cpu_us=%d",
		&s.answers, &s.refused, &s.socketErrors, &s.elapsed, &s.p99, &s.slowest, &s.loadCPU)
	if err != nil {
		return sample{}, fmt.Errorf("read result %q: %w", line, err)
	}
	if s.answers == 0 {
		return sample{}, errors.New("no request was answered")
	}
	s.elapsed *= time.Microsecond
	s.p99 *= time.Microsecond
	s.slowest *= time.Microsecond
	s.loadCPU *= time.Microsecond
	return s, nil
}
