// Command luanet runs Lua services.
package main

import "luanet/luabind"

func main() { luabind.Main(luabind.Config{}) }
