package luabind

import (
	"errors"
	"flag"
	"io"
	"net/http"
	"os"
	"slices"
)

func defineDAP(flags *flag.FlagSet) func([]string) (int, error) {
	defaults := defineAdmin(flags).settings
	return func(args []string) (int, error) {
		if len(args) > 0 {
			return 0, usageError("dap takes no argument: the editor says what to launch")
		}
		return 0, ServeEditor(os.Stdin, os.Stdout, func(admin, settingsFile string) (io.ReadWriteCloser, error) {
			settings := &settingFlags{defaults.files, slices.Clone(defaults.changes)}
			if settingsFile != "" {
				settings.files = []string{settingsFile}
			}
			if admin != "" {
				settings.changes = append(settings.changes, [2]string{"admin", admin})
			}
			return (&adminClient{settings: settings}).dialDebugger()
		})
	}
}

func (c *adminClient) dialDebugger() (io.ReadWriteCloser, error) {
	response, err := c.send(http.MethodPost, "/api/debug", nil, http.Header{"Connection": {"Upgrade"}, "Upgrade": {"dap"}})
	if _, unnamed := errors.AsType[usageError](err); unnamed {
		return nil, errors.New(`set "admin" to the node's admin port, HOST:PORT`)
	} else if err != nil {
		return nil, err
	}
	conn, upgraded := response.Body.(io.ReadWriteCloser)
	if !upgraded {
		return nil, errors.Join(errors.New("that is not the admin port of a luanet node"), response.Body.Close())
	}
	return conn, nil
}
