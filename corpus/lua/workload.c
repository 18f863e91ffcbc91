// Runs the script that the first argument names. It gets the text of the other files as `...`.
#include "workload.h"

#include "lauxlib.h"
#include "lualib.h"

int main(int argc, char **argv) {
  const Bytes text = read_files(argc - 2, argv + 2);
  lua_State *lua = luaL_newstate();
  // `math` is left out, because opening it reads the clock.
  const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                {LUA_COLIBNAME, luaopen_coroutine},
                                {LUA_STRLIBNAME, luaopen_string},
                                {LUA_TABLIBNAME, luaopen_table}};
  for (size_t index = 0; index < COUNT(libraries); index++)
    luaL_requiref(lua, libraries[index].name, libraries[index].func, 1);
  int status = luaL_loadfile(lua, argv[1]);
  if (status == LUA_OK) {
    lua_pushlstring(lua, (const char *)text.data, text.size);
    status = lua_pcall(lua, 1, 0, 0);
  }
  if (status != LUA_OK)
    fprintf(stderr, "%s\n", lua_tostring(lua, -1));
  lua_close(lua);
  return status != LUA_OK;
}
