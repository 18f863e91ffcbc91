// In place of the header that CMake would write. Only messages that are never printed use these.
#define JVERSION ""
#define JCOPYRIGHT ""
#define JCOPYRIGHT_SHORT ""
