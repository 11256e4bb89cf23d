//go:build unix

package test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	codeBlock   = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")
	fileComment = regexp.MustCompile(`^-- (\S+\.lua)\n`)
	localLink   = regexp.MustCompile(`\]\(([\w./]*)(#[\w-]+)?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor = regexp.MustCompile(`[^\w -]`)
)

func readPage(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(projectRoot, name))
	require.NoError(t, err)
	return string(text)
}

func shell(t *testing.T, folder, line string, env ...string) *process {
	cmd := exec.Command("sh", "-c", "exec "+line)
	cmd.Dir = folder
	cmd.Env = append(append(cmd.Environ(), "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH")), env...)
	return startCommand(t, cmd)
}

// A Lua block that opens with a file's name is saved, and a console block must print what it shows.
func TestPagesShowWhatHappens(t *testing.T) {
	for _, page := range []string{"README.md", "docs/tutorial.md", "docs/reload.md", "docs/testing.md", "docs/packing.md", "docs/entities.md", "docs/faults.md", "docs/api.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			folder, commands := t.TempDir(), 0
			for _, block := range codeBlock.FindAllStringSubmatch(readPage(t, page), -1) {
				if name := fileComment.FindStringSubmatch(block[2]); name != nil {
					files{name[1]: block[2]}.writeTo(t, folder)
				} else if block[1] == "console" {
					for _, step := range regexp.MustCompile(`(?m)^\$ `).Split(block[2], -1)[1:] {
						line, shown, _ := strings.Cut(step, "\n")
						got := shell(t, folder, line).wait()
						assert.Equal(t, shown, got.stdout+got.stderr, line)
						commands++
					}
				}
			}
			assert.Positive(t, commands)
		})
	}
}

func TestTheReadmesCommandsWork(t *testing.T) {
	t.Parallel()
	commands := lines(regexp.MustCompile(` +#.*`).ReplaceAllString(codeBlock.FindStringSubmatch(readPage(t, "README.md"))[2], ""))
	require.Len(t, commands, 4)
	assert.Equal(t, "savings hold 60\n", shell(t, projectRoot, commands[0]).wait().stdout)
	assert.Equal(t, "go test ./...", commands[1], "which is running")

	bin := t.TempDir()
	require.Zero(t, shell(t, projectRoot, commands[2], "GOBIN="+bin).wait().status)
	// The installed binary stands in for go run, which would not pass on the signal that ends it.
	server := strings.Replace(commands[3], "go run ./cmd/luanet", filepath.Join(bin, "luanet"), 1)
	port := strconv.Itoa(freePort(t))
	shell(t, projectRoot, server+" "+port).await("http://127.0.0.1:" + port)
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(t *testing.T, page string) (anchors []string) {
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	for _, title := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(string(text), ""), -1) {
		anchors = append(anchors, "#"+strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
	}
	return anchors
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(projectRoot, "docs", "*.md"))
	require.NoError(t, err)
	for _, page := range append(pages, filepath.Join(projectRoot, "README.md")) {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, link := range localLink.FindAllStringSubmatch(codeBlock.ReplaceAllString(string(text), ""), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page)))
			if _, err := os.Stat(target); assert.NoError(t, err, "from %s", page) && link[2] != "" {
				assert.Contains(t, anchorsOf(t, target), link[2], "from %s to %s", page, target)
			}
		}
	}
}
