// Package declarations gives an editor the types of the built-in Lua modules, without their code.
package declarations

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"luanet/luabind/internal/lua/syntax"
)

// Write writes a file of LuaLS declarations into folder for each file of library.
func Write(folder string, library fs.FS) error {
	return fs.WalkDir(library, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.IsDir() {
			return os.MkdirAll(filepath.Join(folder, path), 0o777)
		}
		source, err := fs.ReadFile(library, path)
		text := string(source)
		if err == nil && !strings.HasPrefix(text, "---@meta") {
			text, err = declare(path, text)
		}
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(folder, path), []byte(text), 0o666)
	})
}

var blankLines = regexp.MustCompile(`\n{3,}`)

// A part is a top-level statement, with the comments before it.
type part struct {
	syntax.Stat
	comments string
}

// declare keeps the statements that make what a module returns, and empties their functions.
func declare(path, source string) (string, error) {
	chunk, err := syntax.Parse(source, "@"+path)
	if err != nil {
		return "", err
	}
	parts, end := []part{}, 0
	for _, stat := range chunk.Main.Body.Stats {
		parts, end = append(parts, part{stat, source[end:stat.Where().Start]}), stat.Where().End
	}
	needed, kept := map[*syntax.Local]bool{}, map[syntax.Stat]string{}
	for before := -1; before < len(kept); {
		before = len(kept)
		for _, p := range parts {
			if kept[p.Stat] == "" && p.isNeeded(needed) {
				kept[p.Stat] = hollow(source, p.Stat, needed)
			}
		}
	}
	text := "---@meta\n"
	for _, p := range parts {
		if kept[p.Stat] != "" {
			text += p.comments + kept[p.Stat]
			continue
		}
		for paragraph := range strings.SplitSeq(p.comments, "\n\n") {
			if strings.Contains(paragraph, "---@class") || strings.Contains(paragraph, "---@alias") {
				text += "\n\n" + strings.TrimSpace(paragraph) + "\n"
			}
		}
	}
	return blankLines.ReplaceAllString(text, "\n\n") + "\n", nil
}

func (p part) isNeeded(needed map[*syntax.Local]bool) bool {
	isSeen := func(target syntax.Expr) bool {
		index, isField := target.(*syntax.Index)
		for ; isField; index, isField = target.(*syntax.Index) {
			target = index.Object
		}
		name, _ := target.(*syntax.Name)
		return name != nil && (name.Local == nil || needed[name.Local])
	}
	switch stat := p.Stat.(type) {
	case *syntax.Declare:
		isClass := strings.Contains(p.comments[strings.LastIndex(p.comments, "\n\n")+1:], "---@class")
		return isClass || slices.ContainsFunc(stat.Names, func(name *syntax.Local) bool { return needed[name] })
	case *syntax.LocalFunction:
		return needed[stat.Name]
	case *syntax.FunctionStat:
		return isSeen(stat.Target)
	case *syntax.Assign:
		return slices.ContainsFunc(stat.Targets, isSeen)
	case *syntax.Return:
		return true
	}
	return false
}

// hollow returns a statement without the bodies of its functions, and adds the locals in what is left to needed.
func hollow(source string, stat syntax.Stat, needed map[*syntax.Local]bool) string {
	text, from := "", stat.Where().Start
	syntax.Walk(stat, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Local:
			needed[node] = true
		case *syntax.Name:
			needed[node.Local] = true
		case *syntax.Function:
			body := node.Start + strings.IndexByte(source[node.Start:], ')') + 1
			text, from = text+source[from:body]+" end", node.End
			return false
		}
		return true
	})
	return text + source[from:stat.Where().End]
}
