package luabind

import (
	"io"

	"luanet/luabind/internal/tool/debugger"
)

// ServeEditor is luanet dap: it speaks the Debug Adapter Protocol on in and out until the editor leaves.
// To launch, it runs this executable with luanet's arguments. To attach, it calls dial with what the
// editor's settings say of the admin port, for a connection that has been upgraded at /api/debug.
func ServeEditor(in io.Reader, out io.Writer, dial func(admin, settingsFile string) (io.ReadWriteCloser, error)) error {
	return debugger.ServeEditor(in, out, dial)
}

// AwaitEditor does nothing unless ServeEditor launched this process. Then it waits
// for the editor's breakpoints, and the nodes made from c obey them.
func (c *Config) AwaitEditor() (err error) {
	c.editor, err = debugger.JoinAdapter()
	return err
}
