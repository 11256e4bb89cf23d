package host

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	lua "github.com/yuin/gopher-lua"

	"luanet/core"
	"luanet/luabind/internal/host/pack"
	"luanet/luabind/internal/lua/vm"
)

// A recorder writes each message that a service gets to a file under the logpath setting.
type recorder struct{ file *os.File }

// coreRecord(address, on) is skynet's LOGON and LOGOFF.
func coreRecord(L *lua.LState) int {
	change := (*Service).stopRecording
	if lua.LVAsBool(vm.Arg(L, 2)) {
		change = (*Service).startRecording
	}
	target := Of(L).node.LuaService(CheckHandle(L, 1))
	return vm.Return(L, lua.LBool(target != nil && target.Post(change)))
}

func (s *Service) startRecording() {
	folder := s.node.setting("logpath")
	if folder == "" {
		s.Logf(slog.LevelWarn, "cannot record messages: the logpath setting names no folder")
		return
	}
	s.stopRecording()
	file, err := os.OpenFile(filepath.Join(folder, s.handle.String()[1:]+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		s.Logf(slog.LevelWarn, "cannot record messages: %v", err)
		return
	}
	s.Logf(slog.LevelInfo, "Open log file %s", file.Name())
	s.rarely().record, s.intercepts = &recorder{file}, true
}

func (s *Service) stopRecording() {
	if s.rare != nil && s.rare.record != nil {
		_ = s.rare.record.file.Close() // record has reported any trouble
		s.rare.record = nil
	}
}

func (s *Service) record(m *core.Message) {
	_, err := fmt.Fprintf(s.rare.record.file, "%s %d %d %d %x\n",
		m.Source, m.Type(), m.Session, s.node.Core.Now(), pack.Bytes(m.Payload, s.Pointers()))
	if err != nil {
		s.Logf(slog.LevelWarn, "cannot record messages: %v", err)
		s.stopRecording()
	}
}
