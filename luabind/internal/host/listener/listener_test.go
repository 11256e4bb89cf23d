package listener

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRemovingOneListenerKeepsTheOthersInOrder(t *testing.T) {
	var list List[string]
	removeFirst, removeTwin := list.Add("a"), list.Add("b")
	removeLast := list.Add("b")
	before := list.All()
	removeTwin()
	removeTwin()
	assert.Equal(t, []string{"a", "b", "b"}, before)
	assert.Equal(t, []string{"a", "b"}, list.All())
	removeFirst()
	removeLast()
	assert.True(t, list.Empty())
}
