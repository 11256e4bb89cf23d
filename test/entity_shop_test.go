//go:build unix

package test

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type shopNode struct {
	*process
	url string
}

func copyOfShop(t *testing.T) string {
	content := files{}
	for _, name := range strings.Fields("main.lua shop_test.lua service/player.lua service/shop.lua lualib/trade.lua lualib/prices.lua") {
		content[name] = readPage(t, filepath.Join("examples", "shop", name))
	}
	return project(t, content)
}

func openShop(t *testing.T, folder string, flags ...string) shopNode {
	p := start(t, folder, append(flags, "main.lua", "0")...)
	return shopNode{p, p.await(`open at (http://\S+)\n`)[1]}
}

func (n shopNode) ask(method, path string) string {
	n.t.Helper()
	request, err := http.NewRequest(method, n.url+path, nil)
	require.NoError(n.t, err)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	require.NoError(n.t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	require.NoError(n.t, err)
	return string(body)
}

func TestTheShopOnOneNode(t *testing.T) {
	t.Parallel()
	folder := copyOfShop(t)
	assert.Contains(t, succeed(t, folder, "test", "--timeout", "60", "--shuffle", "3").stdout, "21 passed, 0 failed")
	n := openShop(t, folder)
	assert.JSONEq(t, `{"ok":true}`, n.ask("POST", "/player/ann/buy/sword"))
	assert.JSONEq(t, `{"ok":true}`, n.ask("POST", "/player/ann/give/bo/sword"))
	n.killAndWait()
	n = openShop(t, folder)
	assert.JSONEq(t, `{"name":"ann","bag":{"gold":70,"sword":0}}`, n.ask("GET", "/player/ann"))
	assert.JSONEq(t, `{"name":"bo","bag":{"gold":100,"sword":1}}`, n.ask("GET", "/player/bo"))
}

func TestTheShopOnThreeNodes(t *testing.T) {
	t.Parallel()
	folder, c := copyOfShop(t), newEntityCluster(t, 0, 0)
	ours := strings.NewReplacer("127.0.0.1:2379", c.etcd.url, "redis://127.0.0.1:6379", c.store)
	var nodes []shopNode
	for i := range 3 {
		name := fmt.Sprintf("node%d.toml", i+1)
		files{name: ours.Replace(readPage(t, "examples/shop/"+name))}.writeTo(t, folder)
		nodes = append(nodes, openShop(t, folder, "--config", name))
	}
	for _, n := range nodes {
		assert.JSONEq(t, `{"ok":true}`, n.ask("POST", "/player/ann/buy/sword"))
	}
	for _, n := range nodes[:2] {
		assert.JSONEq(t, `{"ok":false,"reason":"you cannot afford that"}`, n.ask("POST", "/player/ann/buy/sword"))
		n.signal(syscall.SIGTERM)
		assert.Zero(t, n.wait().status, n.transcript())
	}
	assert.JSONEq(t, `{"name":"ann","node":"node3","bag":{"gold":10,"sword":3}}`, nodes[2].ask("GET", "/player/ann"))
}
