// Runs each kernel on the host, with a coroutine for each work-item. Reads the input from standard
// input, and writes each kernel's results to standard output.
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#define EACH(name) void name(const unsigned *, unsigned *);
KERNELS
#undef EACH

static unsigned in[GROUPS * ITEMS * 8], out[(GROUPS * ITEMS + 1) * RESULTS], offered[ITEMS];
static unsigned current_item, current_group, ended;
static void (*current_kernel)(const unsigned *, unsigned *);
static ucontext_t scheduler, contexts[ITEMS];
static char stacks[ITEMS][1 << 16];

unsigned item(void) { return current_item; }
unsigned group(void) { return current_group; }
void sync(void) { swapcontext(&contexts[current_item], &scheduler); }

unsigned from_lane(unsigned value, unsigned lane) {
  offered[item()] = value;
  sync();
  value = offered[(item() & ~31) | (lane & 31)];
  sync();
  return value;
}

static void start(void) {
  current_kernel(in, out);
  ended++;
}

static void run(void (*kernel)(const unsigned *, unsigned *)) {
  memset(out, 0, sizeof out);
  current_kernel = kernel;
  for (current_group = 0; current_group < GROUPS; current_group++) {
    for (int i = 0; i < ITEMS; i++) {
      getcontext(&contexts[i]);
      contexts[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
      contexts[i].uc_link = &scheduler;
      makecontext(&contexts[i], start, 0);
    }
    for (ended = 0; !ended;)
      for (current_item = 0; current_item < ITEMS; current_item++) swapcontext(&scheduler, &contexts[current_item]);
  }
  fwrite(out, sizeof out, 1, stdout);
}

int main(void) {
  if (fread(in, sizeof in, 1, stdin) != 1) return 1;
#define EACH(name) run(name);
  KERNELS
}
