package luabind

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The commands that may act on several nodes at once.

// A fleet is the nodes that --admin names. They share one token.
type fleet struct {
	client    *adminClient
	addresses []string
}

// An answer is one node's.
type answer struct {
	Text string
	err  error
}

func defineFleet(flags *flag.FlagSet) *fleet {
	f := &fleet{client: &adminClient{settings: defineSettings(flags), timeout: answerTimeout}}
	flags.Func("admin", "the admin ports, `HOST:PORT,...` (default: LUANET_ADMIN, or admin in luanet.toml)", func(list string) error {
		f.addresses = append(f.addresses, list)
		return f.client.settings.setter("admin")(strings.Join(f.addresses, ","))
	})
	return f
}

func (f *fleet) find() error {
	config, err := f.client.config()
	if err != nil {
		return err
	}
	f.addresses = nil
	for address := range strings.SplitSeq(config.Admin, ",") {
		if address = strings.TrimSpace(address); address != "" && !slices.Contains(f.addresses, address) {
			f.addresses = append(f.addresses, address)
		}
	}
	if f.addresses == nil {
		return usageError("name the node's admin port with --admin HOST:PORT")
	}
	return nil
}

// ask asks all the nodes at once, and counts those that failed.
func (f *fleet) ask(method, path string, query url.Values) (answers []answer, failures int) {
	answers = make([]answer, len(f.addresses))
	var asking sync.WaitGroup
	for i, address := range f.addresses {
		settings, node := *f.client.settings, *f.client
		settings.changes, node.settings = append(slices.Clip(settings.changes), [2]string{"admin", address}), &settings
		asking.Go(func() { answers[i].err = node.request(method, path, query, &answers[i]) })
	}
	asking.Wait()
	for _, a := range answers {
		if a.err != nil {
			failures++
		}
	}
	return answers, failures
}

func (f *fleet) print(answers []answer) {
	for i, a := range answers {
		text, verdict := a.Text, ""
		if a.err != nil {
			text, verdict = a.err.Error(), " failed"
		}
		fmt.Printf("%s:%s\n  %s\n", f.addresses[i], verdict, strings.ReplaceAll(text, "\n", "\n  "))
	}
}

// command prints each node's answer, under its address if there are several.
func (f *fleet) command(method, path string, query url.Values) (int, error) {
	answers, failures := f.ask(method, path, query)
	if len(answers) == 1 {
		if failures == 0 {
			fmt.Println(answers[0].Text)
		}
		return 0, answers[0].err
	}
	if f.print(answers); failures > 0 {
		return 0, fmt.Errorf("%d of %d nodes failed", failures, len(answers))
	}
	return 0, nil
}

func defineReload(flags *flag.FlagSet) func([]string) (int, error) {
	nodes := defineFleet(flags)
	options := map[string]*bool{
		"all":     flags.Bool("all", false, "take every changed file, all of them or none"),
		"modules": flags.Bool("modules", false, "with NAME, take the changed files that its services have loaded too"),
		"dry_run": flags.Bool("dry-run", false, "only report what would change"),
		"strict":  flags.Bool("strict", false, "refuse if an edit would wait for a restart"),
	}
	return func(args []string) (int, error) {
		if *options["all"] && len(args) > 0 || !*options["all"] && len(args) != 1 {
			return 0, usageError("name one service or module, or give --all")
		}
		query := url.Values{"name": args}
		for key, set := range options {
			query.Set(key, strconv.FormatBool(*set))
		}
		if err := nodes.find(); err != nil {
			return 0, err
		}
		if len(nodes.addresses) > 1 && !*options["dry_run"] {
			if err := nodes.try(query); err != nil {
				return 0, err
			}
		}
		return nodes.command(http.MethodPost, "/api/reload", query)
	}
}

// try has every node evaluate a reload, and fails if any would refuse it.
func (f *fleet) try(query url.Values) error {
	// A node from before try existed takes this as a dry run.
	query = maps.Clone(query)
	query["try"], query["dry_run"] = []string{"true"}, []string{"true"}
	answers, failures := f.ask(http.MethodPost, "/api/reload", query)
	if failures == 0 {
		return nil
	}
	for i := range answers {
		answers[i].Text = "it would take the reload, and was left as it is"
	}
	f.print(answers)
	return fmt.Errorf("%d of %d nodes would not take the reload, so none was changed", failures, len(answers))
}

func defineStatus(flags *flag.FlagSet) func([]string) (int, error) {
	nodes := defineFleet(flags)
	return func(args []string) (int, error) {
		if len(args) > 0 {
			return 0, usageError("status takes no argument")
		} else if err := nodes.find(); err != nil {
			return 0, err
		}
		return nodes.command(http.MethodGet, "/api/status", nil)
	}
}
