package stdlib

import (
	"os/exec"
	"syscall"
	"time"
)

func shellCommand(line string) *exec.Cmd {
	command := exec.Command("cmd.exe")
	// cmd.exe does not understand the quoting that Go gives arguments.
	command.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /S /C "` + line + `"`}
	return command
}

func processorTime() (time.Duration, error) {
	process, err := syscall.GetCurrentProcess()
	if err != nil {
		return 0, err
	}
	var created, exited, kernel, user syscall.Filetime
	err = syscall.GetProcessTimes(process, &created, &exited, &kernel, &user)
	span := func(t syscall.Filetime) time.Duration {
		return (time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime)) * 100
	}
	return span(kernel) + span(user), err
}
