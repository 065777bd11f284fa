/* Wavesmith: assembles, links, disassembles and checks code for AMD GPUs, in memory.
 *
 * - A call copies what it keeps: no argument has to outlive it, but for an include callback.
 * - Strings are UTF-8 and end in a zero byte. Data may be NULL if its size is 0.
 * - Any number of threads may call at once, and share options that none of them changes.
 * - Every fault, even a defect of the library, comes back as a diagnostic. Only running out of
 *   memory ends the process.
 * - Later versions only add: functions, flags, and fields at the end of wavesmith_diagnostic.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */

#ifndef WAVESMITH_H
#define WAVESMITH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Such as "0.1.0". */
const char *wavesmith_version(void);

/* ---- Options. A wrong value is reported by the call that is given the options. */

typedef struct wavesmith_options wavesmith_options;

enum {
    WAVESMITH_RELOCATABLE = 1 << 0,   /* Stop at an object for wavesmith_link. */
    WAVESMITH_LEGACY = 1 << 1,        /* Accept spellings that LLVM has dropped. */
    WAVESMITH_DEBUG_INFO = 1 << 2,    /* Record the source's lines in DWARF. */
    WAVESMITH_DENY_WARNINGS = 1 << 3, /* Make the assembler's warnings errors. */
    WAVESMITH_BUILD_ID = 1 << 4,      /* Link as with --build-id=sha1. */
    WAVESMITH_NO_UNDEFINED = 1 << 5,  /* Refuse to leave a symbol to the loader. */
    WAVESMITH_SLACK = 1 << 6,         /* When checking, also warn of waits that are too strict. */
    WAVESMITH_STRICT = 1 << 7         /* When checking, also the hazards that only LLVM guards. */
};

/* Gives the file `name`, which .include or .incbin in the file `from` asks for, or returns false.
 * The data is copied as soon as this returns. It must not throw. It runs on the calling thread,
 * except that the threads of wavesmith_assemble_many take turns to call it. */
typedef bool (*wavesmith_include_fn)(void *context, const char *name, const char *from,
                                     const void **data, size_t *size);

/* The defaults: a loadable code object for the source's .amdgcn_target, with no includes. */
wavesmith_options *wavesmith_options_new(void);
/* Takes NULL too. */
void wavesmith_options_free(wavesmith_options *options);

/* Such as "gfx942" or "gfx90a:xnack-". NULL leaves it to the source. */
void wavesmith_options_set_target(wavesmith_options *options, const char *target);
/* What diagnostics and debug information call the source. */
void wavesmith_options_set_file_name(wavesmith_options *options, const char *name);
/* For a source that names none: 4 to 6, or 2 or 3 with WAVESMITH_LEGACY. The default is 6. */
void wavesmith_options_set_code_object_version(wavesmith_options *options, uint32_t version);
/* Replaces all flags. */
void wavesmith_options_set_flags(wavesmith_options *options, uint32_t flags);
void wavesmith_options_set_includes(wavesmith_options *options, wavesmith_include_fn find,
                                    void *context);
/* The most threads for wavesmith_assemble_many. The default, 0, means one for each core. */
void wavesmith_options_set_threads(wavesmith_options *options, uint32_t count);
/* Defines a symbol before the first line. */
void wavesmith_options_define(wavesmith_options *options, const char *name, int64_t value);
/* Silences the warning of this name or, where Wavesmith is stricter, takes LLVM's result. */
void wavesmith_options_allow(wavesmith_options *options, const char *diagnostic_name);

/* ---- Work. Each returns a result, never NULL, for you to free. NULL options are the defaults. */

typedef struct wavesmith_result wavesmith_result;

wavesmith_result *wavesmith_assemble(const wavesmith_options *options, const char *source,
                                     size_t size);

/* Assembles `count` sources, each by itself, on several threads. Diagnostics call them by `names`,
 * which may be NULL. The result has a part for each source, and the diagnostics of all of them. It
 * is ok, with an empty output, if every part is. */
wavesmith_result *wavesmith_assemble_many(const wavesmith_options *options, size_t count,
                                          const char *const *sources, const size_t *sizes,
                                          const char *const *names);

/* Links `count` relocatable objects. Diagnostics call them by `names`, which may be NULL. */
wavesmith_result *wavesmith_link(const wavesmith_options *options, size_t count,
                                 const void *const *objects, const size_t *sizes,
                                 const char *const *names);

/* Gives source that assembles back to the code object. No option has an effect on it. */
wavesmith_result *wavesmith_disassemble(const wavesmith_options *options, const void *code_object,
                                        size_t size);

/* Looks for missing waits, hazards and wrong descriptors in source, a code object, a bundle or a
 * host library. The findings are the diagnostics. The result is ok, with an empty output, if none
 * of them is an error. */
wavesmith_result *wavesmith_check(const wavesmith_options *options, const void *input, size_t size);

/* Gives the source with the weakest waits and nops that cure its findings. Those that it cannot
 * cure are the diagnostics, so a result that is ok may still hold errors. */
wavesmith_result *wavesmith_fix(const wavesmith_options *options, const char *source, size_t size);

/* Packs `count` code objects for different GPUs into an offload bundle. `names` may be NULL. */
wavesmith_result *wavesmith_bundle(const wavesmith_options *options, size_t count,
                                   const void *const *code_objects, const size_t *sizes,
                                   const char *const *names);

/* Unpacks a bundle, or a host program or library. The result has an empty output, and a part for
 * each code object. If the options have a target, only the code that suits it is given. */
wavesmith_result *wavesmith_extract(const wavesmith_options *options, const void *file, size_t size);

/* ---- Results. What they point to lasts until they are freed. */

/* Only the library makes these. Reach each by its index, never by pointer arithmetic. */
typedef struct wavesmith_diagnostic {
    const char *name;    /* Stable, such as "unknown-instruction". */
    const char *message; /* What is wrong. */
    const char *help;    /* The way out, or NULL. */
    const char *text;    /* All of it for a log, with the macros and includes that led here. */
    const char *file;    /* NULL if the fault is not in source; the next three are then 0. */
    uint32_t line;       /* From 1. */
    uint32_t column;     /* From 1, in bytes. */
    uint32_t end_column; /* Just after the faulty text. */
    bool is_error;       /* Otherwise a warning. */
} wavesmith_diagnostic;

/* Whether there is output. If not, at least one diagnostic is an error. */
bool wavesmith_result_ok(const wavesmith_result *result);
/* The output, followed by a zero byte that its size leaves out. NULL if there is none. */
const void *wavesmith_result_data(const wavesmith_result *result);
size_t wavesmith_result_size(const wavesmith_result *result);
size_t wavesmith_result_diagnostic_count(const wavesmith_result *result);
/* NULL past the last. */
const wavesmith_diagnostic *wavesmith_result_diagnostic(const wavesmith_result *result,
                                                        size_t index);
size_t wavesmith_result_part_count(const wavesmith_result *result);
/* NULL past the last. A part is freed with its result, never by itself. */
const wavesmith_result *wavesmith_result_part(const wavesmith_result *result, size_t index);
/* The name of a part's source, or its ID in its bundle. NULL for a result that is no part. */
const char *wavesmith_result_name(const wavesmith_result *result);
/* Takes NULL too. */
void wavesmith_result_free(wavesmith_result *result);

#ifdef __cplusplus
}
#endif

#endif
