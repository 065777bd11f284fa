// host LIBRARY asm|opencl ISA SOURCE OPTION...
// Builds SOURCE through a comgr, and writes the code object. Logs go to standard error. If an action
// fails, it ends with 1. Any other failure ends it with 2.

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef uint64_t handle;
enum { SOURCE = 1, INCLUDE = 2, LOG = 5, EXECUTABLE = 8, OPENCL_1_2 = 1 };

static void *library;

#define TRY(name, ...) ((int (*)())dlsym(library, "amd_comgr_" #name))(__VA_ARGS__)
#define MUST(name, ...) \
    if (TRY(name, __VA_ARGS__)) fputs(#name " failed\n", stderr), exit(2)

static void add(handle set, int kind, const char *name, const char *text) {
    handle data;
    MUST(create_data, kind, &data);
    MUST(set_data, data, strlen(text), text);
    MUST(set_data_name, data, name);
    MUST(data_set_add, set, data);
    MUST(release_data, data);
}

static void show(handle set, int kind, FILE *stream) {
    handle data;
    size_t size;
    MUST(action_data_get_data, set, kind, (size_t)0, &data);
    MUST(get_data, data, &size, NULL);
    char *bytes = malloc(size);
    MUST(get_data, data, &size, bytes);
    fwrite(bytes, 1, size, stream);
    free(bytes);
    MUST(release_data, data);
}

static handle act(int action, handle info, handle inputs) {
    handle results;
    MUST(create_data_set, &results);
    bool has_failed = TRY(do_action, action, info, inputs, results);
    size_t logs;
    MUST(action_data_count, results, LOG, &logs);
    if (logs) show(results, LOG, stderr);
    if (has_failed) exit(1);
    MUST(destroy_data_set, inputs);
    return results;
}

int main(int count, char **arguments) {
    if (!(library = dlopen(arguments[1], RTLD_NOW))) return fputs(dlerror(), stderr), 2;
    size_t major, minor;
    TRY(get_version, &major, &minor);
    bool is_old = major < 3;

    handle info, set;
    MUST(create_action_info, &info);
    MUST(action_info_set_isa_name, info, arguments[3]);
    MUST(action_info_set_logging, info, true);
    MUST(action_info_set_option_list, info, arguments + 5, (size_t)count - 5);
    MUST(create_data_set, &set);
    if (!strcmp(arguments[2], "asm")) {
        add(set, SOURCE, "k.s", arguments[4]);
        add(set, INCLUDE, "given.inc", ".set GIVEN, 3");
        set = act(is_old ? 10 : 8, info, set);
    } else {
        add(set, SOURCE, "k.cl", arguments[4]);
        MUST(action_info_set_language, info, OPENCL_1_2);
        // To bitcode, and from there to an object.
        set = act(is_old ? 6 : 4, info, act(2, info, set));
    }
    MUST(action_info_set_option_list, info, NULL, (size_t)0);
    set = act(is_old ? 9 : 7, info, set);
    show(set, EXECUTABLE, stdout);
    MUST(destroy_data_set, set);
    MUST(destroy_action_info, info);
}
