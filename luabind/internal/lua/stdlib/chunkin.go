package stdlib

// ChunkIn is ReadChunk for the content of a file.
func ChunkIn(content string) string { return skipPreamble(content) }
