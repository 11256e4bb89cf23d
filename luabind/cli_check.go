package luabind

import (
	"flag"
	"fmt"
)

func defineCheck(*flag.FlagSet) func([]string) (int, error) {
	return func(paths []string) (int, error) {
		files, findings, err := Check(paths)
		if err != nil {
			return statusUsage, err
		} else if files == 0 {
			return 0, usageError("no Lua file found")
		}
		errors := 0
		for _, finding := range findings {
			fmt.Println(finding.Text)
			if finding.IsError {
				errors++
			}
		}
		fmt.Printf("files: %d, errors: %d, warnings: %d\n", files, errors, len(findings)-errors)
		return min(errors, statusFailed), nil
	}
}
