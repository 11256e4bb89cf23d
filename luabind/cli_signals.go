package luabind

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
)

// sameRequest is how long further signals repeat the first. GNU timeout sends one to the process, and one to its group.
const sameRequest = time.Second

var stopSignals = map[os.Signal]string{syscall.SIGINT: "SIGINT", syscall.SIGTERM: "SIGTERM"}

func catchSignals() <-chan os.Signal {
	// Unless SIGPIPE is caught, a write to a closed stdout or stderr ends the process. Ignoring it would pass on to children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	return signals
}

func obeySignals(node *Node, signals <-chan os.Signal) {
	var first time.Time
	for received := range signals {
		switch {
		case received == syscall.SIGHUP:
			node.ReopenLog()
		case first.IsZero():
			first = time.Now()
			node.Stop(0)
		case time.Since(first) >= sameRequest:
			node.GiveUpBecause(fmt.Errorf("a second signal came (%s)", stopSignals[received]))
		}
	}
}

// informSystemd returns once the node is stopping. It says nothing unless NOTIFY_SOCKET is set.
func informSystemd(node *Node) {
	notify := func(state string) {
		if _, err := daemon.SdNotify(false, state); err != nil {
			fmt.Fprintln(os.Stderr, "luanet: cannot notify systemd:", err)
		}
	}
	select {
	case <-node.Started():
		notify(daemon.SdNotifyReady)
	case <-node.Stopping():
	}
	<-node.Stopping()
	notify(daemon.SdNotifyStopping)
}
