package luabind

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

// The commands that act on a running node, through its admin port.

const (
	dialTimeout = 5 * time.Second
	// answerTimeout is above the longest reload. A stop takes as long as the node's stop_timeout lets it.
	answerTimeout = time.Minute
	defaultDrain  = 5 * time.Minute
	maxErrorBytes = 64 << 10
)

type adminClient struct {
	settings *settingFlags
	timeout  time.Duration
}

func defineAdmin(flags *flag.FlagSet) *adminClient {
	settings := defineSettings(flags)
	settings.define(flags, "admin", "the node's admin port, `HOST:PORT` (default: LUANET_ADMIN, or admin in luanet.toml)")
	return &adminClient{settings, answerTimeout}
}

// config returns the settings that name the node and its token.
func (c *adminClient) config() (config Config, err error) {
	config = programConfig()
	config.onlyKeys = []string{"admin", "admin_token"}
	if os.Getenv(tokenVariable) != "" {
		config.onlyKeys = config.onlyKeys[:1]
	}
	if address := os.Getenv("LUANET_ADMIN"); address != "" {
		c.settings.changes = append([][2]string{{"admin", address}}, c.settings.changes...)
	}
	if err = c.settings.apply(&config, projectFolder()); err == nil && config.Admin == "" {
		err = usageError("name the node's admin port with --admin HOST:PORT")
	}
	return config, err
}

func (c *adminClient) send(method, path string, query url.Values, header http.Header) (*http.Response, error) {
	config, err := c.config()
	if err != nil {
		return nil, err
	}
	target := url.URL{Scheme: "http", Host: strings.TrimSuffix(strings.TrimPrefix(config.Admin, "http://"), "/"), Path: path, RawQuery: query.Encode()}
	form := ""
	if method == http.MethodPost {
		form, target.RawQuery = target.RawQuery, ""
	}
	request, err := http.NewRequest(method, target.String(), strings.NewReader(form))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, header)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if config.AdminToken != "" {
		request.Header.Set("Authorization", "Bearer "+config.AdminToken)
	}
	// No proxy, which would see the token.
	client := http.Client{Timeout: c.timeout, Transport: &http.Transport{DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext}}
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("no answer from the node at %s: %w", config.Admin, errors.Unwrap(err))
	}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusSwitchingProtocols {
		defer func() { _ = response.Body.Close() }()
		text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
		return nil, errors.New(cmp.Or(strings.TrimSpace(string(text)), response.Status))
	}
	return response, nil
}

func (c *adminClient) request(method, path string, query url.Values, answer any) error {
	response, err := c.send(method, path, query, nil)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	return json.NewDecoder(response.Body).Decode(answer)
}

// command posts, and prints what happened.
func (c *adminClient) command(path string, query url.Values) (int, error) {
	var answer struct{ Text string }
	err := c.request(http.MethodPost, path, query, &answer)
	if err == nil {
		fmt.Println(answer.Text)
	}
	return 0, err
}

func defineStop(flags *flag.FlagSet) func([]string) (int, error) {
	client := defineAdmin(flags)
	return func(args []string) (int, error) {
		if len(args) > 0 {
			return 0, usageError("stop takes no argument: it stops the whole node")
		}
		client.timeout = 0
		return client.command("/api/stop", nil)
	}
}

func defineDrain(flags *flag.FlagSet) func([]string) (int, error) {
	client, wait := defineAdmin(flags), Duration(defaultDrain)
	flags.Func("wait", "serve the clients for at most `TIME`, such as 90 or 10m (default: 5m)", func(text string) error {
		return wait.UnmarshalText([]byte(text))
	})
	return func(args []string) (int, error) {
		if len(args) > 0 {
			return 0, usageError("drain takes no argument: give the time with --wait")
		}
		client.timeout = 0
		return client.command("/api/drain", url.Values{"wait": {strconv.FormatFloat(time.Duration(wait).Seconds(), 'f', -1, 64)}})
	}
}
