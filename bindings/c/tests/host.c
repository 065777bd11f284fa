/* Uses every function of the header. It is C99, and C++ too. */

#include <wavesmith.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "line %d: %s\n", __LINE__, #condition);                                \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

static wavesmith_options *options_for(const char *target, uint32_t flags) {
    wavesmith_options *options = wavesmith_options_new();
    wavesmith_options_set_target(options, target);
    wavesmith_options_set_flags(options, flags);
    return options;
}

static wavesmith_result *assemble(const wavesmith_options *options, const char *source) {
    return wavesmith_assemble(options, source, strlen(source));
}

/* Frees the options too. */
static wavesmith_result *once(wavesmith_options *options, const char *source) {
    wavesmith_result *result = assemble(options, source);
    wavesmith_options_free(options);
    return result;
}

static bool holds(const wavesmith_result *result, const char *text) {
    const char *data = (const char *)wavesmith_result_data(result);
    for (size_t at = 0; at + strlen(text) <= wavesmith_result_size(result); at++)
        if (memcmp(data + at, text, strlen(text)) == 0) return true;
    return false;
}

static bool same(const wavesmith_result *a, const wavesmith_result *b) {
    size_t size = wavesmith_result_size(a);
    return size != 0 && size == wavesmith_result_size(b) &&
           memcmp(wavesmith_result_data(a), wavesmith_result_data(b), size) == 0;
}

/* These two free the result. */
static bool gives(wavesmith_result *result, const char *text) {
    bool found = wavesmith_result_ok(result) && holds(result, text);
    wavesmith_result_free(result);
    return found;
}

static bool fails(wavesmith_result *result, const char *text) {
    const wavesmith_diagnostic *first = wavesmith_result_diagnostic(result, 0);
    bool failed = !wavesmith_result_ok(result) && !wavesmith_result_data(result) &&
                  wavesmith_result_size(result) == 0 && first->is_error && strstr(first->text, text);
    if (first && !failed) fprintf(stderr, "%s\n", first->text);
    wavesmith_result_free(result);
    return failed;
}

static void a_listing_assembles_back(void) {
    wavesmith_options *options = options_for("gfx942", 0);
    wavesmith_options_define(options, "DELAY", 5);
    wavesmith_result *code = once(options, ".globl k\nk: s_nop DELAY\n s_endpgm");
    CHECK(wavesmith_result_ok(code) && wavesmith_result_diagnostic_count(code) == 0);
    wavesmith_result *listing =
        wavesmith_disassemble(NULL, wavesmith_result_data(code), wavesmith_result_size(code));
    const char *text = (const char *)wavesmith_result_data(listing);
    CHECK(strlen(text) == wavesmith_result_size(listing) && strstr(text, "s_nop") && strstr(text, " 5\n"));
    wavesmith_result *again = assemble(NULL, text);
    CHECK(same(code, again));
    CHECK(fails(wavesmith_disassemble(NULL, wavesmith_result_data(code), 100), "[damaged-file]"));
    wavesmith_result_free(again);
    wavesmith_result_free(listing);
    wavesmith_result_free(code);
}

static void objects_link(void) {
    wavesmith_options *options = options_for("gfx90a:xnack-", WAVESMITH_RELOCATABLE);
    wavesmith_result *a = assemble(options, ".data\n .quad callee");
    wavesmith_result *b = assemble(options, ".globl callee\ncallee: s_endpgm");
    const void *objects[] = {wavesmith_result_data(a), wavesmith_result_data(b),
                             wavesmith_result_data(b)};
    size_t sizes[] = {wavesmith_result_size(a), wavesmith_result_size(b), wavesmith_result_size(b)};
    const char *names[] = {"a.o", "b.o", "again.o"};
    CHECK(gives(wavesmith_link(NULL, 1, objects, sizes, NULL), ".dynsym"));
    CHECK(!gives(wavesmith_link(NULL, 2, objects, sizes, NULL), ".note.gnu.build-id"));
    wavesmith_options_set_flags(options, WAVESMITH_BUILD_ID | WAVESMITH_NO_UNDEFINED);
    CHECK(gives(wavesmith_link(options, 2, objects, sizes, names), ".note.gnu.build-id"));
    CHECK(fails(wavesmith_link(options, 1, objects, sizes, names), "callee"));
    CHECK(fails(wavesmith_link(options, 3, objects, sizes, names), "again.o"));
    CHECK(fails(wavesmith_link(options, 3, objects, sizes, NULL), "object 2"));
    wavesmith_options_free(options);
    wavesmith_result_free(a);
    wavesmith_result_free(b);
}

static void diagnostics_have_places(void) {
    wavesmith_options *options = options_for("gfx942", 0);
    wavesmith_options_set_file_name(options, "k.s");
    wavesmith_result *result = once(options, ".warning \"a\\0b\"\n  s_endpgn");
    CHECK(!wavesmith_result_ok(result) && wavesmith_result_diagnostic_count(result) == 2);
    CHECK(!wavesmith_result_diagnostic(result, 0)->is_error);
    CHECK(wavesmith_result_diagnostic(result, 2) == NULL);
    const wavesmith_diagnostic *fault = wavesmith_result_diagnostic(result, 1);
    CHECK(fault->is_error && strcmp(fault->name, "unknown-instruction") == 0);
    CHECK(strstr(fault->message, "s_endpgn") && strstr(fault->help, "s_endpgm"));
    CHECK(strcmp(fault->file, "k.s") == 0 && strstr(fault->text, "k.s:2:3: error: "));
    CHECK(fault->line == 2 && fault->column == 3 && fault->end_column == 11);
    wavesmith_result_free(result);

    result = once(options_for("gfx9000", 0), "s_endpgm");
    fault = wavesmith_result_diagnostic(result, 0);
    CHECK(strcmp(fault->name, "unknown-target") == 0 && !fault->file && fault->line == 0);
    wavesmith_result_free(result);
}

static bool find(void *calls, const char *name, const char *from, const void **data, size_t *size) {
    ++*(int *)calls;
    const char *text = NULL;
    if (strcmp(name, "outer.inc") == 0) text = ".include \"inner.inc\"";
    if (strcmp(name, "inner.inc") == 0 && strcmp(from, "outer.inc") == 0) text = ".ascii \"deep\"";
    *data = text;
    *size = text ? strlen(text) : 0;
    return text != NULL;
}

static void includes_come_from_the_callback(void) {
    int calls = 0;
    wavesmith_options *options = options_for("gfx942", 0);
    CHECK(fails(assemble(options, ".include \"outer.inc\""), "outer.inc"));
    wavesmith_options_set_includes(options, find, &calls);
    CHECK(gives(assemble(options, ".include \"outer.inc\""), "deep") && calls == 2);
    CHECK(fails(once(options, ".include \"inner.inc\""), "no such file"));
}

static void each_option_has_its_effect(void) {
    const char *warns = ".warning \"untuned\"\n s_endpgm";
    CHECK(gives(once(options_for("gfx900", 0), warns), ".text"));
    CHECK(fails(once(options_for("gfx900", WAVESMITH_DENY_WARNINGS), warns), "untuned"));
    CHECK(!gives(once(options_for("gfx900", 0), "s_endpgm"), ".debug_line"));
    CHECK(gives(once(options_for("gfx900", WAVESMITH_DEBUG_INFO), "s_endpgm"), ".debug_line"));

    wavesmith_options *options = options_for("gfx900", 0);
    wavesmith_result *warned = assemble(options, warns);
    wavesmith_options_allow(options, wavesmith_result_diagnostic(warned, 0)->name);
    wavesmith_result_free(warned);
    wavesmith_options_set_flags(options, WAVESMITH_DENY_WARNINGS);
    CHECK(gives(assemble(options, warns), ".text"));
    wavesmith_options_set_code_object_version(options, 3);
    CHECK(fails(assemble(options, "s_endpgm"), "[usage]"));
    wavesmith_options_set_flags(options, WAVESMITH_LEGACY);
    CHECK(gives(once(options, "s_endpgm"), "\177ELF\2\1\1\100\1"));
}

static void a_batch_has_a_part_for_each_source(void) {
    int calls = 0;
    const char *sources[] = {"s_endpgm", ".include \"outer.inc\"", "s_endpgn"};
    size_t sizes[] = {strlen(sources[0]), strlen(sources[1]), strlen(sources[2])};
    const char *names[] = {"a.s", "b.s", "c.s"};
    wavesmith_options *options = options_for("gfx942", 0);
    wavesmith_options_set_threads(options, 2);
    wavesmith_options_set_includes(options, find, &calls);
    wavesmith_result *all = wavesmith_assemble_many(options, 3, sources, sizes, names);
    wavesmith_result *alone = assemble(options, sources[0]);
    CHECK(wavesmith_result_part_count(all) == 3 && !wavesmith_result_part(all, 3) && calls == 2);
    CHECK(same(wavesmith_result_part(all, 0), alone) && holds(wavesmith_result_part(all, 1), "deep"));
    const wavesmith_result *last = wavesmith_result_part(all, 2);
    CHECK(!wavesmith_result_ok(last) && wavesmith_result_diagnostic(last, 0)->is_error);
    CHECK(strcmp(wavesmith_result_name(last), "c.s") == 0 && !wavesmith_result_name(all));
    CHECK(fails(all, "c.s:1:1: error"));
    CHECK(gives(wavesmith_assemble_many(options, 2, sources, sizes, NULL), ""));
    wavesmith_result_free(alone);
    wavesmith_options_free(options);
}

static void findings_are_diagnostics_and_get_cures(void) {
    const char *source = "s_load_dword s2, s[0:1], 0\ns_mov_b32 s3, s2\ns_waitcnt lgkmcnt(0)";
    wavesmith_options *options = options_for("gfx942", 0);
    CHECK(fails(wavesmith_check(options, source, strlen(source)), "[missing-wait]"));
    wavesmith_result *fixed = wavesmith_fix(options, source, strlen(source));
    CHECK(holds(fixed, "s_waitcnt lgkmcnt(0)\ns_mov_b32") && !wavesmith_result_diagnostic(fixed, 0));
    wavesmith_options_set_flags(options, WAVESMITH_SLACK);
    wavesmith_result *clean =
        wavesmith_check(options, wavesmith_result_data(fixed), wavesmith_result_size(fixed));
    CHECK(wavesmith_result_ok(clean) && wavesmith_result_diagnostic_count(clean) == 1);
    CHECK(strcmp(wavesmith_result_diagnostic(clean, 0)->name, "slack") == 0);
    wavesmith_result_free(clean);
    wavesmith_result_free(fixed);
    wavesmith_options_free(options);
}

static void what_is_bundled_is_extracted(void) {
    wavesmith_options *options = options_for("gfx942", 0);
    wavesmith_result *a = once(options_for("gfx900", 0), "s_endpgm"), *b = assemble(options, "s_nop 0");
    const void *objects[] = {wavesmith_result_data(a), wavesmith_result_data(b)};
    size_t sizes[] = {wavesmith_result_size(a), wavesmith_result_size(b)};
    wavesmith_result *both = wavesmith_bundle(NULL, 2, objects, sizes, NULL);
    const void *file = wavesmith_result_data(both);
    wavesmith_result *all = wavesmith_extract(NULL, file, wavesmith_result_size(both));
    wavesmith_result *one = wavesmith_extract(options, file, wavesmith_result_size(both));
    CHECK(wavesmith_result_part_count(all) == 2 && same(wavesmith_result_part(all, 0), a));
    CHECK(wavesmith_result_part_count(one) == 1 && same(wavesmith_result_part(one, 0), b));
    CHECK(strstr(wavesmith_result_name(wavesmith_result_part(one, 0)), "amdhsa--gfx942"));
    CHECK(fails(wavesmith_extract(NULL, objects[0], sizes[0]), "[not-a-bundle]"));
    wavesmith_result *results[] = {a, b, both, all, one};
    for (size_t i = 0; i < 5; i++) wavesmith_result_free(results[i]);
    wavesmith_options_free(options);
}

static void misuse_is_a_diagnostic(void) {
    CHECK(fails(wavesmith_assemble(NULL, NULL, 4), "the source is NULL"));
    CHECK(fails(wavesmith_assemble(NULL, "s_endpgm", (size_t)-1), "[usage]"));
    CHECK(fails(wavesmith_disassemble(NULL, NULL, 0), "error"));
    CHECK(fails(wavesmith_link(NULL, 1, NULL, NULL, NULL), "[usage]"));
    CHECK(fails(wavesmith_link(NULL, 0, NULL, NULL, NULL), "error"));
    CHECK(fails(once(options_for("gfx900", 1u << 20), "s_endpgm"), "0x100000"));
    wavesmith_options *options = options_for("gfx900", 0);
    wavesmith_options_set_code_object_version(options, 256 + 5);
    CHECK(fails(once(options, "s_endpgm"), "261"));
    options = options_for("gfx900", 0);
    wavesmith_options_define(options, NULL, 1);
    CHECK(fails(once(options, "s_endpgm"), "NULL"));
    wavesmith_options_free(NULL);
    wavesmith_result_free(NULL);
}

int main(void) {
    a_listing_assembles_back();
    objects_link();
    diagnostics_have_places();
    includes_come_from_the_callback();
    each_option_has_its_effect();
    a_batch_has_a_part_for_each_source();
    findings_are_diagnostics_and_get_cures();
    what_is_bundled_is_extracted();
    misuse_is_a_diagnostic();
    puts(wavesmith_version());
    return 0;
}
