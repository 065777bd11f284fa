/* What the header of release 0.1.0 declares. This file compiles only while all of it stands. */

#include "wavesmith.h"

#define HAS_TYPE(value, ...) _Static_assert(_Generic(value, __VA_ARGS__: 1, default: 0), #value)
#define FUNCTION(result, name, ...) HAS_TYPE(&name, result (*)(__VA_ARGS__))
#define FLAG(name, bit) _Static_assert(name == 1 << bit, #name)
#define FIELD(type, name, offset)                        \
    HAS_TYPE(((wavesmith_diagnostic *)0)->name, type);   \
    _Static_assert(offsetof(wavesmith_diagnostic, name) == offset, #name)

typedef struct wavesmith_options options;
typedef struct wavesmith_result result;
typedef bool (*find)(void *, const char *, const char *, const void **, size_t *);

HAS_TYPE((wavesmith_options *)0, options *);
HAS_TYPE((wavesmith_result *)0, result *);
HAS_TYPE((wavesmith_include_fn)0, find);

FLAG(WAVESMITH_RELOCATABLE, 0);
FLAG(WAVESMITH_LEGACY, 1);
FLAG(WAVESMITH_DEBUG_INFO, 2);
FLAG(WAVESMITH_DENY_WARNINGS, 3);
FLAG(WAVESMITH_BUILD_ID, 4);
FLAG(WAVESMITH_NO_UNDEFINED, 5);

FUNCTION(const char *, wavesmith_version, void);
FUNCTION(options *, wavesmith_options_new, void);
FUNCTION(void, wavesmith_options_free, options *);
FUNCTION(void, wavesmith_options_set_target, options *, const char *);
FUNCTION(void, wavesmith_options_set_file_name, options *, const char *);
FUNCTION(void, wavesmith_options_set_code_object_version, options *, uint32_t);
FUNCTION(void, wavesmith_options_set_flags, options *, uint32_t);
FUNCTION(void, wavesmith_options_set_includes, options *, find, void *);
FUNCTION(void, wavesmith_options_define, options *, const char *, int64_t);
FUNCTION(void, wavesmith_options_allow, options *, const char *);
FUNCTION(result *, wavesmith_assemble, const options *, const char *, size_t);
FUNCTION(result *, wavesmith_link, const options *, size_t, const void *const *, const size_t *,
         const char *const *);
FUNCTION(result *, wavesmith_disassemble, const options *, const void *, size_t);
FUNCTION(bool, wavesmith_result_ok, const result *);
FUNCTION(const void *, wavesmith_result_data, const result *);
FUNCTION(size_t, wavesmith_result_size, const result *);
FUNCTION(size_t, wavesmith_result_diagnostic_count, const result *);
FUNCTION(const struct wavesmith_diagnostic *, wavesmith_result_diagnostic, const result *, size_t);
FUNCTION(void, wavesmith_result_free, result *);

FIELD(const char *, name, 0);
FIELD(const char *, message, 1 * sizeof(char *));
FIELD(const char *, help, 2 * sizeof(char *));
FIELD(const char *, text, 3 * sizeof(char *));
FIELD(const char *, file, 4 * sizeof(char *));
FIELD(uint32_t, line, 5 * sizeof(char *));
FIELD(uint32_t, column, 5 * sizeof(char *) + 4);
FIELD(uint32_t, end_column, 5 * sizeof(char *) + 8);
FIELD(bool, is_error, 5 * sizeof(char *) + 12);
