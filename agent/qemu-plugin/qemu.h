/* What payoff uses of QEMU's plugin API, for which distributions ship no header. API_VERSION is the
   oldest version that the QEMU at hand loads: 1 up to QEMU 8.2, 2 up to 11.0, and then 7. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct qemu_plugin_tb;
struct qemu_plugin_insn;

/* The start of it. */
struct qemu_info {
  const char *target_name;
};

enum { NO_REGISTERS = 0, READS_REGISTERS = 1, ON_WRITES = 2, ON_READS_AND_WRITES = 3 };

#if API_VERSION >= 7
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(struct qemu_plugin_tb *, void *),
                                           void *data);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*)(void *), void *data);
#else
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
                                           void (*)(uint64_t, struct qemu_plugin_tb *));
void qemu_plugin_register_atexit_cb(uint64_t id, void (*)(uint64_t, void *), void *data);
#endif
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *,
                                            void (*)(unsigned cpu, void *data), int register_access,
                                            void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *,
                                      void (*)(unsigned cpu, uint32_t kind, uint64_t address,
                                               void *data),
                                      int register_access, int accesses, void *data);
unsigned qemu_plugin_mem_size_shift(uint32_t kind);
bool qemu_plugin_mem_is_store(uint32_t kind);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *, size_t);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *);
void *qemu_plugin_insn_haddr(const struct qemu_plugin_insn *);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *);

#if API_VERSION >= 2
/* GLib's GArray and GByteArray. */
struct array {
  uint8_t *bytes;
  unsigned length;
};
/* The start of it. */
struct register_description {
  struct qemu_plugin_register *handle;
  const char *name;
};

struct array *g_byte_array_new(void);
struct array *g_byte_array_set_size(struct array *, unsigned);
unsigned g_array_get_element_size(struct array *);
struct array *qemu_plugin_get_registers(void);
/* What it returns differs between versions, and the array's length says as much. */
void qemu_plugin_read_register(struct qemu_plugin_register *, struct array *);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *,
                                          void (*)(unsigned cpu, void *data), int register_access,
                                          void *data);
#endif
