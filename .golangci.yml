version: "2"
linters:
  default: standard
  enable:
    - depguard
  settings:
    depguard:
      # Imports run tool -> module -> host -> lua, and core knows no Lua.
      rules:
        core:
          files: ["**/core/**"]
          deny:
            - { pkg: luanet/luabind, desc: core knows no Lua }
            - { pkg: github.com/yuin/gopher-lua, desc: core knows no Lua }
        lua:
          files: ["**/internal/lua/**"]
          deny:
            - { pkg: luanet/core, desc: the language knows no service }
            - { pkg: luanet/luabind/internal/host, desc: the language knows no service }
        below-modules:
          files: ["**/internal/lua/**", "**/internal/host/**"]
          deny:
            - { pkg: luanet/luabind/internal/module, desc: a module attaches to the host }
        below-tools:
          files: ["**/internal/lua/**", "**/internal/host/**", "**/internal/module/**"]
          deny:
            - { pkg: luanet/luabind/internal/tool, desc: a tool attaches to the layers below it }
formatters:
  enable:
    - gofmt
