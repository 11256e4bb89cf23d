package luabind

import (
	"flag"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"luanet/luabind/internal/host/packed"
	"luanet/luabind/internal/tool/packer"
)

// maxLeftOutShown keeps a folder of logs from burying the list of what was taken.
const maxLeftOutShown = 50

func definePack(flags *flag.FlagSet) func([]string) (int, error) {
	var rules packer.Rules
	addTo := func(list *[]string) func(string) error {
		return func(pattern string) error {
			*list = append(*list, pattern)
			return nil
		}
	}
	output := flags.String("o", "", "write the executable to `FILE`")
	runtime := flags.String("runtime", "", "use the luanet in `FILE`, such as one for another system, in place of this one")
	flags.Func("include", "also take a file, a folder or what fits `PATTERN`, such as data or '*.json'", addTo(&rules.Include))
	flags.Func("exclude", "leave out a file, a folder or what fits `PATTERN`", addTo(&rules.Exclude))
	return func(args []string) (int, error) {
		if len(args) != 1 || *output == "" {
			return 0, usageError("name the executable with -o, and one script or skynet config file")
		}
		project, err := packer.Find(args[0], IsSkynetConfig, rules)
		if err != nil {
			return 0, err
		}
		open := packed.OpenSelf
		if *runtime != "" {
			open = func() (*os.File, error) { return packer.OpenRuntime(*runtime) }
		}
		luanet, err := open()
		if err != nil {
			return 0, err
		}
		defer func() { _ = luanet.Close() }() // it was only read
		if err := project.Write(*output, luanet); err != nil {
			return 0, fmt.Errorf("%s was not written:\n%w", *output, err)
		}
		reportPack(project, *output)
		return 0, nil
	}
}

func reportPack(project *packer.Project, output string) {
	for _, name := range project.Taken {
		fmt.Println("took     ", name)
	}
	leftOut := slices.DeleteFunc(project.LeftOut, func(name string) bool {
		return strings.HasSuffix(path.Base(name), "_test.lua") || filepath.Join(project.Folder, name) == filepath.Clean(output)
	})
	for _, name := range leftOut[:min(len(leftOut), maxLeftOutShown)] {
		fmt.Println("left out ", name)
	}
	if more := len(leftOut) - maxLeftOutShown; more > 0 {
		fmt.Println("left out ", more, "more")
	}
	for _, warning := range project.Warnings {
		fmt.Fprintln(os.Stderr, "luanet: warning:", warning)
	}
	fmt.Printf("wrote %s, with %d files of %d bytes in all\n", output, len(project.Taken), project.Bytes)
}
