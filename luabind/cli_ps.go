package luabind

import (
	"cmp"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// maxCellRunes keeps one service's long arguments from widening every row.
const maxCellRunes = 60

func definePS(flags *flag.FlagSet) func([]string) (int, error) {
	client := defineAdmin(flags)
	return func(selector []string) (int, error) {
		var answer struct {
			Services []struct {
				Address, Name                           string
				Args, Names                             []string
				Messages, Queued, Tasks, Memory, Errors int64
				Entity                                  bool
				Busy, Running                           float64
			}
		}
		if err := client.request(http.MethodGet, "/api/ps", url.Values{"service": {strings.Join(selector, " ")}}, &answer); err != nil {
			return statusFailed, err
		}
		// The columns that may hold spaces come last, so that a script can count the others.
		rows := []string{"ADDRESS\tNAME\tMESSAGES\tBUSY\tRUNNING\tMAILBOX\tTASKS\tMEMORY\tERRORS\tNAMES\tARGUMENTS"}
		for _, s := range answer.Services {
			if s.Entity {
				s.Names = append(s.Names, "(entity)")
			}
			rows = append(rows, fmt.Sprintf("%s\t%s\t%d\t%.3fs\t%.3fs\t%d\t%d\t%dKB\t%d\t%s\t%s",
				s.Address, cell(s.Name), s.Messages, s.Busy, s.Running, s.Queued, s.Tasks, s.Memory>>10, s.Errors,
				cell(strings.Join(s.Names, ",")), cell(strings.Join(s.Args, " "))))
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		_, err := fmt.Fprintln(table, strings.Join(rows, "\n"))
		return 0, cmp.Or(err, table.Flush())
	}
}

func cell(text string) string {
	if runes := []rune(text); len(runes) > maxCellRunes {
		text = string(runes[:maxCellRunes]) + "..."
	}
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return cmp.Or(text, "-")
}
