package testenv

import (
	"bufio"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Redis is a redis-server of a test's own.
type Redis struct {
	URL string
	// Settings are redis-server's arguments. They follow, and so replace, those of a server that loses nothing.
	Settings []string

	t      testing.TB
	socket string
	cmd    *exec.Cmd
}

// StartRedis starts a server on a private socket. It ends with the test.
func StartRedis(t testing.TB, settings ...string) *Redis {
	t.Helper()
	Need(t, "redis-server")
	// A test's own folder can be too long for a socket's name.
	dir, err := os.MkdirTemp("", "redis")
	if err != nil {
		t.Fatal(err)
	}
	r := &Redis{Settings: settings, t: t, socket: filepath.Join(dir, "socket")}
	r.URL = "unix://" + r.socket
	t.Cleanup(func() {
		r.Stop()
		_ = os.RemoveAll(dir)
	})
	r.Start()
	return r
}

// Start starts the server on what it has saved, and waits until it answers.
func (r *Redis) Start() {
	r.t.Helper()
	args := []string{
		"--port", "0", "--unixsocket", r.socket, "--dir", filepath.Dir(r.socket),
		"--save", "", "--appendonly", "yes", "--appendfsync", "always",
	}
	r.cmd = exec.Command("redis-server", append(args, r.Settings...)...)
	if err := r.cmd.Start(); err != nil {
		r.t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if r.Do("PING") == "+PONG" {
			return
		}
	}
	r.t.Fatal("redis-server did not start")
}

// Do sends a command, and returns the first line of the answer. That is empty if the server is down.
func (r *Redis) Do(command string) string {
	conn, err := net.Dial("unix", r.socket)
	if err != nil {
		return ""
	}
	_, _ = io.WriteString(conn, command+"\r\n")
	line, _, _ := bufio.NewReader(conn).ReadLine()
	_ = conn.Close()
	return string(line)
}

// Stop kills the server, if it is running.
func (r *Redis) Stop() {
	if r.cmd != nil && r.cmd.Process != nil {
		_ = r.cmd.Process.Kill()
		_ = r.cmd.Wait()
		r.cmd = nil
	}
}
