package luabind

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
)

type evalAnswer struct{ Address, Text string }

func defineEval(flags *flag.FlagSet) func([]string) (int, error) {
	client := defineAdmin(flags)
	return func(args []string) (int, error) {
		if len(args) == 0 || len(args) > 2 {
			return 0, usageError("give a service and the code, each in quotes if it has spaces: luanet eval 'agent p77' 'wallet.gold'")
		} else if len(args) == 2 {
			_, err := client.eval(args[0], args[1])
			return 0, err
		}
		if info, err := os.Stdin.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
			return 0, client.prompt(args[0])
		}
		code, err := io.ReadAll(os.Stdin)
		if err == nil {
			_, err = client.eval(args[0], string(code))
		}
		return 0, err
	}
}

// eval prints what the code gave, and returns the address of the service.
func (c *adminClient) eval(selector, code string) (address string, err error) {
	var answer evalAnswer
	err = c.request(http.MethodPost, "/api/eval", url.Values{"service": {selector}, "code": {code}}, &answer)
	if answer.Text != "" {
		fmt.Println(answer.Text)
	}
	return answer.Address, err
}

// prompt stays with the service that the selector stands for now, even if others come to match it.
func (c *adminClient) prompt(selector string) error {
	address, err := c.eval(selector, "")
	if err != nil {
		return err
	}
	for input, code := bufio.NewReader(os.Stdin), ""; ; {
		if code == "" {
			fmt.Print(selector)
		}
		fmt.Print("> ")
		line, err := input.ReadString('\n')
		if errors.Is(err, io.EOF) {
			fmt.Println()
			return nil
		} else if err != nil {
			return err
		}
		if code += line; strings.TrimSpace(code) != "" {
			if _, err = c.eval(address, code); err != nil && isUnfinished(err) && strings.TrimSpace(line) != "" {
				continue
			} else if err != nil {
				fmt.Fprintln(os.Stderr, err)
			}
		}
		code = ""
	}
}

// isUnfinished is true only of code that did not compile, so none of it has run.
func isUnfinished(err error) bool {
	return strings.HasPrefix(err.Error(), "syntax error: ") && strings.HasSuffix(err.Error(), "near <eof>")
}
