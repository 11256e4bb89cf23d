package logging

import (
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A Field is a named value of a line.
type Field struct {
	Key string
	// Text is for a log of text, and is quoted where it must be. Value is for JSON.
	Text  string
	Value any
}

// Quote quotes text unless it can be read back as one word without.
func Quote(text string) string {
	if text == "" || strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsPrint(r) || strings.ContainsRune(` ="{`+string(unicode.ReplacementChar), r)
	}) {
		return strconv.Quote(text)
	}
	return text
}

// WithFields puts key=value after a text for each field.
func WithFields(text string, fields []Field) string {
	if len(fields) == 0 {
		return text
	}
	words := []string{text}
	for _, field := range fields {
		words = append(words, Quote(field.Key)+"="+field.Text)
	}
	if text == "" {
		words = words[1:]
	}
	return strings.Join(words, " ")
}

// Line returns the entry as a log of text has it, after the address.
func (e Entry) Line() string {
	text := e.Text
	if e.Label != "" {
		end := strings.IndexByte(text+"\n", '\n')
		text = text[:end] + " (in " + e.Label + ")" + text[end:]
	}
	if e.Level != slog.LevelInfo { // an info line stays as skynet writes it
		text = strings.ToLower(e.Level.String()) + ": " + text
	}
	return WithFields(text, e.Fields)
}

var ownKeys = []string{slog.TimeKey, slog.LevelKey, slog.MessageKey, "address", "service", "args", "names"}

// record lets no field take the place of a key of the log's own. Of two fields with one key, the later counts.
func (e Entry) record() slog.Record {
	record := slog.NewRecord(e.Time, e.Level, e.Text, 0)
	record.AddAttrs(slog.String("address", e.Source.String()), slog.String("service", e.Service))
	if len(e.Args) > 0 {
		record.AddAttrs(slog.Any("args", e.Args))
	}
	if len(e.Names) > 0 {
		record.AddAttrs(slog.Any("names", e.Names))
	}
	for i, field := range e.Fields {
		if slices.ContainsFunc(e.Fields[i+1:], func(later Field) bool { return later.Key == field.Key }) {
			continue
		} else if slices.Contains(ownKeys, field.Key) {
			field.Key = "fields." + field.Key
		}
		record.AddAttrs(slog.Any(field.Key, field.Value))
	}
	return record
}

// size estimates what a queued entry holds.
func (e Entry) size() int {
	size := len(e.Text) + entryBytes
	for _, field := range e.Fields {
		size += len(field.Key) + 2*len(field.Text) + entryBytes
	}
	return size
}
