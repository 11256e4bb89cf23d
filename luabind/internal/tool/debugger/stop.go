package debugger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/google/go-dap"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

const (
	// maxStopped bounds the workers that a breakpoint in a file of many services takes.
	maxStopped = 64
	maxFrames  = 1000
	// maxTextBytes keeps a message below the 4 MB that the protocol's library reads.
	maxTextBytes = 256 << 10
)

var errNotStopped = errors.New("that service is not stopped")

func clip(text string) string {
	if len(text) <= maxTextBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxTextBytes], "") + "..."
}

// A stop is a service's time at a breakpoint, a step or an error.
type stop struct {
	tracker *tracker
	thread  *vm.Thread
	event   dap.StoppedEventBody
	jobs    chan func() (goOn bool)
	over    chan struct{}

	// The rest is for jobs.
	frames []dap.StackFrame
	// resumed is true if it was the editor that ended the stop.
	resumed bool
}

// A handle is what a number that the editor was given stands for, until the stop is over.
type handle struct {
	stop *stop
	what any // a call or a container
}

func (s *Session) newID() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	return s.lastID
}

func (st *stop) handleFor(what any) int {
	s := st.tracker.session
	id := s.newID()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handles[id] = handle{st, what}
	return id
}

func (s *Session) stopOf(thread int) *stop {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stops[thread]
}

func (s *Session) enter(st *stop) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.stops) == maxStopped {
		return false
	}
	s.stops[st.event.ThreadId] = st
	return true
}

func (s *Session) leave(st *stop) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.stops, st.event.ThreadId)
	maps.DeleteFunc(s.handles, func(_ int, h handle) bool { return h.stop == st })
	close(st.over)
}

func (t *tracker) stopAt(L *lua.LState, event dap.StoppedEventBody) {
	if !t.stop(L, vm.RuntimeOf(L).Current(), event) {
		vm.Poll(L) // a kill or an interrupt comes before the next instruction
	}
}

// stop reports whether it was the editor that let the service go on.
func (t *tracker) stop(L *lua.LState, thread *vm.Thread, event dap.StoppedEventBody) bool {
	s, stopping := t.session, t.service.Node().Stopping
	event.ThreadId = threadOf(t.service)
	st := &stop{tracker: t, thread: thread, event: event, jobs: make(chan func() bool), over: make(chan struct{})}
	t.proceed(running, nil)
	if !s.enter(st) {
		if !s.toldFull.Swap(true) {
			s.say("%d services are stopped, so %s and any further ones go on", maxStopped, t.service.Label())
		}
		return false
	}
	defer s.leave(st)
	defer s.toldFull.Store(false)
	ctx, release := context.WithCancel(s.ctx)
	defer release()
	// A node that is told to stop needs the service, to save what it holds.
	if !stopping.Begun() {
		go func() {
			select {
			case <-stopping.Began():
				release()
			case <-ctx.Done():
			}
		}()
	}
	s.record(t.service, "stopped %s: %s", t.service.Label(), event.Reason)
	s.event("stopped", event)
	if t.service.Hold(L, st.jobs, ctx.Done()); !st.resumed {
		s.event("continued", object{"threadId": event.ThreadId, "allThreadsContinued": false})
	}
	return st.resumed
}

// do runs a job in the stopped service, and waits for it.
func (st *stop) do(job func() (any, error)) (body any, err error) {
	if st == nil {
		return nil, errNotStopped
	}
	done := make(chan struct{})
	select {
	case <-st.over:
		return nil, errNotStopped
	case st.jobs <- func() bool {
		defer close(done)
		body, err = job()
		return st.resumed
	}:
	}
	<-done
	return body, err
}

// using runs a job on what a handle stands for, in its service.
func using[T any](s *Session, id int, job func(*stop, T) (any, error)) (any, error) {
	s.mu.Lock()
	found := s.handles[id]
	s.mu.Unlock()
	what, ok := found.what.(T)
	if !ok {
		return nil, errNotStopped
	}
	return found.stop.do(func() (any, error) { return job(found.stop, what) })
}

// goOn answers from the service, so that the answer comes before the next stop.
func goOn(how mode) func(*Session, *request) {
	return func(s *Session, r *request) {
		var args dap.ContinueArguments
		err := r.decode(&args)
		if st := s.stopOf(args.ThreadId); err == nil {
			if _, err = st.do(func() (any, error) {
				st.tracker.proceed(how, st.thread)
				st.resumed = true
				s.reply(r, dap.ContinueResponseBody{}, nil)
				return nil, nil
			}); err == nil {
				<-st.over
			}
		}
		if err != nil {
			s.reply(r, nil, err)
		}
	}
}

func (s *Session) exceptionInfo(args dap.ExceptionInfoArguments) (any, error) {
	st := s.stopOf(args.ThreadId)
	if st == nil {
		return nil, errNotStopped
	}
	return dap.ExceptionInfoResponseBody{ExceptionId: "error", Description: st.event.Text, BreakMode: "always"}, nil
}

func (s *Session) stackTrace(args dap.StackTraceArguments) (any, error) {
	st := s.stopOf(args.ThreadId)
	return st.do(func() (any, error) {
		if st.frames == nil {
			st.listFrames()
		}
		frames := st.frames[min(max(args.StartFrame, 0), len(st.frames)):]
		if args.Levels > 0 {
			frames = frames[:min(args.Levels, len(frames))]
		}
		return dap.StackTraceResponseBody{StackFrames: frames, TotalFrames: len(st.frames)}, nil
	})
}

// listFrames begins at the innermost call of the project's own code, if there is one, which is where an editor should show an error.
func (st *stop) listFrames() {
	s, seenOwn := st.tracker.session, false
	st.frames = []dap.StackFrame{}
	for thread := st.thread; thread != nil; thread = thread.Parent() {
		for frame := thread.Frame(0); frame != nil && len(st.frames) < maxFrames; frame = frame.Caller() {
			shown := dap.StackFrame{Id: st.handleFor(call{st.tracker, thread, frame}), Name: st.nameOf(frame)}
			if isOwn(frame) {
				path := s.paths.forEditor(frame)
				shown.Source, shown.Line, shown.Column = &dap.Source{Name: filepath.Base(path), Path: path}, frame.Line()+s.lineShift, s.firstColumn
				if !seenOwn {
					st.frames, seenOwn = st.frames[:0], true
				}
			} else {
				shown.Name, shown.PresentationHint = frame.Where()+shown.Name, "subtle"
			}
			st.frames = append(st.frames, shown)
		}
	}
}

func (st *stop) nameOf(frame *vm.Frame) string {
	_, name := frame.Name()
	switch {
	case frame.Fn.IsG:
		return cmp.Or(vm.FunctionName(frame.Fn), name, "?")
	case frame.Fn.Proto.LineDefined == 0:
		return "main chunk"
	case name != "" && name != "?":
		return name
	}
	// A handler is mostly called as CMD[command](), and has a name only in its heading.
	line := frame.Fn.Proto.LineDefined
	if file := st.tracker.service.Node().Code.Cached(frame.Fn.Proto.SourceName); file != nil {
		if lines := strings.SplitN(file.Source, "\n", line+1); len(lines) >= line {
			if heading := functionHeading.FindStringSubmatch(lines[line-1]); heading != nil {
				return heading[1]
			}
		}
	}
	return fmt.Sprintf("function at line %d", line)
}
