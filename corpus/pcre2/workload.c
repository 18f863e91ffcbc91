#include "workload.h"

#include "pcre2.h"

static const char *const patterns[] = {
    "\\b(?:if|else|for|while|switch|case|return|goto)\\b",
    "(?s)/\\*.*?\\*/",
    "\\b([A-Za-z_]\\w*)\\s*(\\((?:[^()]++|(?2))*\\))",
    "(?m)^\\s*#\\s*(define|ifdef|ifndef|include)\\s+(\\S+)",
    "(?i)\\b([a-z]+)\\b(?=[^\\n]*\\b\\1\\b)",
    "\\b(?:0[xX][[:xdigit:]]+|\\d+(?:\\.\\d*)?)[uUlL]*\\b",
    "(?<=[=(,] )\\w+(?:->\\w+|\\.\\w+|\\[[^]]*\\])+",
    "(*UTF)(*UCP)\\p{Lu}\\p{Ll}+(?:\\s+\\p{L}+){3,}[.:]",
    "(?i)[a-z]*(?:tion|ing|ment)s?\\b",
    "\"(?:[^\"\\\\\\n]|\\\\.)*\"",
};

int main(int argc, char **argv) {
  const Bytes text = read_files(argc - 1, argv + 1);
  for (size_t index = 0; index < COUNT(patterns); index++) {
    int error;
    size_t error_offset, matches = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)patterns[index], PCRE2_ZERO_TERMINATED, 0, &error,
                                     &error_offset, NULL);
    REQUIRE(code);
    pcre2_match_data *match = pcre2_match_data_create_from_pattern(code, NULL);
    const size_t *bounds = pcre2_get_ovector_pointer(match);
    unsigned hash = 0;
    for (size_t at = 0;; at = bounds[1], matches++) {
      // Otherwise each search would validate the rest of the text again.
      const uint32_t options = at > 0 ? PCRE2_NO_UTF_CHECK : 0;
      const int groups = pcre2_match(code, text.data, text.size, at, options, match, NULL);
      if (groups == PCRE2_ERROR_NOMATCH)
        break;
      REQUIRE(groups > 0);
      hash = hash * 31 + digest(bounds, sizeof *bounds * 2 * groups);
    }
    printf("pattern %zu: %zu matches, digest %08x\n", index, matches, hash);
    pcre2_match_data_free(match);
    pcre2_code_free(code);
  }
}
