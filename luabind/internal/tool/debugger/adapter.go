package debugger

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/google/go-dap"
)

const (
	uncaughtFilter = "uncaught"
	caughtFilter   = "caught"
)

var capabilities = dap.Capabilities{
	SupportsConfigurationDoneRequest: true, SupportsConditionalBreakpoints: true, SupportsLogPoints: true,
	SupportsEvaluateForHovers: true, SupportsSetVariable: true, SupportsExceptionInfoRequest: true,
	SupportsTerminateRequest: true, SupportsSingleThreadExecutionRequests: true,
	ExceptionBreakpointFilters: []dap.ExceptionBreakpointsFilter{
		{Filter: uncaughtFilter, Label: "Errors that end a task or a test", Default: true},
		{Filter: caughtFilter, Label: "Errors that pcall catches"},
	},
}

// A Dialer connects to a running node. Its arguments are what an editor's settings say of the admin port, and may be empty.
type Dialer func(admin, settingsFile string) (io.ReadWriteCloser, error)

// An adapter stands between an editor and the session in a node.
type adapter struct {
	outbox
	dial       Dialer
	initialize *request
	node       io.ReadWriteCloser
	program    *program // nil for a node that was attached to
}

// ServeEditor speaks the protocol until the editor disconnects.
func ServeEditor(in io.Reader, out io.Writer, dial Dialer) error {
	a := &adapter{outbox: outbox{to: out}, dial: dial}
	defer a.leave()
	for requests := bufio.NewReader(in); ; {
		r, err := readRequest(requests)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("cannot read a message of the Debug Adapter Protocol: %w", err)
		case r.Command == "disconnect":
			a.leave()
			a.reply(r, nil, nil)
			return nil
		}
		a.handle(r)
	}
}

func (a *adapter) handle(r *request) {
	switch {
	case r.Command == "initialize":
		a.initialize = r
		a.reply(r, capabilities, nil)
	case r.Command == "terminate" && a.program != nil:
		a.program.interrupt()
		a.reply(r, nil, nil)
	case r.Command == "terminate":
		a.reply(r, nil, nil)
		a.leave()
	case a.node != nil:
		if dap.WriteBaseMessage(a.node, r.text) != nil {
			a.reply(r, nil, errors.New("the node has ended"))
		}
	case a.initialize == nil || r.Command != "launch" && r.Command != "attach":
		a.reply(r, nil, fmt.Errorf("%s cannot come before initialize, and then launch or attach", r.Command))
	default:
		if err := a.connect(r); err != nil {
			a.reply(r, nil, err)
		}
	}
}

func (a *adapter) connect(r *request) (err error) {
	var settings struct {
		launchSettings
		Admin, Config string
	}
	if err := r.decode(&settings); err != nil {
		return err
	}
	if r.Command == "attach" {
		a.node, err = a.dial(settings.Admin, settings.Config)
	} else {
		a.program, a.node, err = launch(settings.launchSettings, &a.outbox)
	}
	if err != nil {
		return err
	}
	go a.relay(a.node, a.program)
	return errors.Join(dap.WriteBaseMessage(a.node, a.initialize.text), dap.WriteBaseMessage(a.node, r.text))
}

func (a *adapter) relay(node io.ReadCloser, launched *program) {
	for messages := bufio.NewReader(node); ; {
		var message object
		if text, err := dap.ReadBaseMessage(messages); err != nil || json.Unmarshal(text, &message) != nil {
			break
		} else if message["command"] != "initialize" {
			a.send(message)
		}
	}
	_ = node.Close() // so that further requests are refused
	if launched != nil {
		<-launched.done
		a.event("exited", dap.ExitedEventBody{ExitCode: launched.cmd.ProcessState.ExitCode()})
	}
	a.event("terminated", nil)
}

// leave lets a node that was attached to go on, and ends one that was launched.
func (a *adapter) leave() {
	if a.node != nil {
		_ = a.node.Close() // it may have ended
	}
	if a.program != nil {
		a.program.end()
	}
}
