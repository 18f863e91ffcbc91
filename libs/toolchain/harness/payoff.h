/* The interface between a driver and payoff. */
#ifndef PAYOFF_H
#define PAYOFF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The driver defines these. */

/* Builds the inputs. Not measured. */
void payoff_setup(void);
/* Calls the kernel once. `call` counts up from 0. */
void payoff_run(uint64_t call);
/* Optional: restores what the kernel consumes, before every call. Not measured. */
void payoff_reset(uint64_t call);

/* payoff defines these. */

enum payoff_type { PAYOFF_I8, PAYOFF_I16, PAYOFF_I32, PAYOFF_I64, PAYOFF_F32, PAYOFF_F64 };

/* A parameter's value at this point of the sweep. */
int64_t payoff_int(const char *param);
double payoff_float(const char *param);
const char *payoff_string(const char *param);

/* The same sequence for every variant. */
uint64_t payoff_random(void);

/* Zeroed, and aligned to 64 bytes. */
void *payoff_input(size_t bytes);
/* Zeroed, aligned to 64 bytes, and compared with the baseline's. */
void *payoff_output(enum payoff_type type, size_t count);

/* In payoff_setup: payoff_reset then runs only where `call` is a multiple of `calls`, and those
   between are timed together. For short kernels, with that many copies of what they consume. */
void payoff_reset_every(uint64_t calls);

/* What to call an output in a message. `name` must outlive the process's calls. */
void payoff_name_output(const void *output, const char *name);

/* In payoff_setup: `collect` then runs before the outputs are compared, and is not measured. It
   copies into them whatever the kernel left elsewhere. `calls` have been made so far. */
void payoff_before_checks(void (*collect)(uint64_t calls));

/* In payoff_setup: the outputs are compared, and the verdict is `inconclusive` for this reason. */
void payoff_withhold_verdict(const char *reason);

enum payoff_fence { PAYOFF_FENCE_AFTER, PAYOFF_FENCE_BEFORE };

/* Zeroed, with one end against unmapped memory. A call that strays there fails, naming `name`. */
void *payoff_fenced(const char *name, size_t size, size_t count, enum payoff_fence side);

#ifdef __cplusplus
}
#endif

#endif
