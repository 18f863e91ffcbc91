// Runs the script that the first argument names, and prints its value. Its global `text` holds the
// other files.
#include "workload.h"

#include "quickjs.h"

// The seeds of the hash tables, which would otherwise differ in every run.
static int fixed_bytes(void *unused, uint8_t *bytes, size_t count) {
  (void)unused;
  for (size_t at = 0; at < count; at++)
    bytes[at] = (uint8_t)random_below(256);
  return 0;
}

int main(int argc, char **argv) {
  const Bytes script = read_files(1, argv + 1), text = read_files(argc - 2, argv + 2);
  const JSRuntimeOptions options = {.version = JS_RUNTIME_OPTIONS_VERSION,
                                    .random_bytes = fixed_bytes};
  JSContext *context = JS_NewContextRaw(JS_NewRuntime3(&options));
  // `JS_NewContext` would add `performance`, which reads the clock.
  REQUIRE(context && !JS_AddIntrinsicBaseObjects(context) && !JS_AddIntrinsicEval(context) &&
          !JS_AddIntrinsicRegExp(context) && !JS_AddIntrinsicJSON(context) &&
          !JS_AddIntrinsicMapSet(context) && !JS_AddIntrinsicTypedArrays(context));
  JS_SetPropertyStr(context, JS_GetGlobalObject(context), "text",
                    JS_NewStringLen(context, (const char *)text.data, text.size));
  const JSValue value =
      JS_Eval(context, (const char *)script.data, script.size, argv[1], JS_EVAL_TYPE_GLOBAL);
  if (JS_IsException(value)) {
    fprintf(stderr, "%s\n", JS_ToCString(context, JS_GetException(context)));
    return 1;
  }
  puts(JS_ToCString(context, value));
}
