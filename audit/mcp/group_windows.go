package mcp

import (
	"cmp"
	"os/exec"
	"reflect"
	"runtime"
	"syscall"

	"golang.org/x/sys/windows"
)

// group is a job object that holds a server with all that it starts. Windows ends them when the
// handle is closed, even if that happens because we were killed.
type group struct{ job windows.Handle }

// startGroup starts cmd suspended, so that it starts nothing before it is in the job.
func startGroup(cmd *exec.Cmd) (group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return group{}, err
	}
	g := group{job}
	if err = g.endWithHandle(); err == nil {
		cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
		cmd.SysProcAttr.CreationFlags = windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW
		err = cmd.Start()
	}
	if err == nil {
		if err = g.adopt(cmd.Process.Pid); err != nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
	}
	if err != nil {
		g.kill()
		return group{}, err
	}
	return g, nil
}

// endWithHandle has Windows end the job's processes when its handle is closed.
func (g group) endWithHandle() error {
	limits := &windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{}
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	// The call takes the address as a plain number, so the runtime must neither move nor free the value meanwhile.
	var pinner runtime.Pinner
	pinner.Pin(limits)
	defer pinner.Unpin()
	value := reflect.ValueOf(limits)
	_, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation, value.Pointer(),
		uint32(value.Elem().Type().Size()))
	return err
}

// adopt puts a suspended process in the job and lets it run.
func (g group) adopt(pid int) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if err := windows.AssignProcessToJobObject(g.job, process); err != nil {
		return err
	}
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

func (g group) terminate() { _ = windows.TerminateJobObject(g.job, 1) }
func (g group) kill()      { _ = windows.CloseHandle(g.job) }
