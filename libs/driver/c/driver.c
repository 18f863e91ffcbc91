/* These set up the blocks for the checks and for the measured calls. */

static size_t copies = FOLLOWS_THE_HEAP ? 1 : 64, first_live_output;

HELPER void fill_all_slots(void) {
  for (EACH_BLOCK(block))
    fill_slots(block);
}

/* One call on other inputs than the sweep's, whose results are compared too. */
HELPER void check_other_inputs(const char *description) {
  enum { SLACK = 256 };
  for (EACH_BLOCK(block)) {
    make(block);
    put_block(block,
              block->global ? block->global : (char *)zeroed(all_bytes(block) + 2 * SLACK) + SLACK);
  }
  are_vectors_full = 1;
  fill_all_slots();
  are_vectors_full = 0;
  occasion = description;
  call_watched();
  for (EACH_BLOCK(block))
    if (block->flags & IS_CHECKED)
      keep_block(block);
  occasion = "";
  release_memory();
}

/* Restoring all of a large block would take far longer than a call that changes a little of it.
   Where two calls change different parts, the function has some state, and all is restored. */
HELPER void note_changes(struct block *block, int is_first_call) {
  enum { LINE = 64, LARGE_BYTES = 1 << 14 };
  const char *now = block->start - lead_bytes(block);
  size_t from = 0, to = all_bytes(block), bytes = to;
  if (!(block->flags & IS_RESTORED) || !block->first || bytes <= LARGE_BYTES)
    return;
  while (from + LINE <= to && !memcmp(now + from, block->first + from, LINE))
    from += LINE;
  while (from + LINE <= to && !memcmp(now + to - LINE, block->first + to - LINE, LINE))
    to -= LINE;
  int is_alike = is_first_call || (block->kept_before == from && block->kept_after == bytes - to);
  block->kept_before = is_alike && !IS_FRESH ? from : 0;
  block->kept_after = is_alike && !IS_FRESH ? bytes - to : 0;
}

HELPER void undo_changes(struct block *block) {
  if (block->first)
    memcpy(block->start - lead_bytes(block) + block->kept_before, block->first + block->kept_before,
           all_bytes(block) - block->kept_before - block->kept_after);
}

/* One call beside a guard page at each end shows whether the lengths are right. */
HELPER void call_beside_guard_pages(void) {
  for (int side = PAYOFF_FENCE_AFTER; side <= PAYOFF_FENCE_BEFORE; side++) {
    for (EACH_BLOCK(block)) {
      size_t bytes = all_bytes(block),
             size = bytes % block->layout->bytes ? 1 : block->layout->bytes;
      put_block(block, block->global ? block->global
                                     : payoff_fenced(block->name, size, bytes / size, side));
    }
    fill_all_slots();
    if (side == PAYOFF_FENCE_AFTER)
      call_watched();
    else
      call_function();
    for (EACH_BLOCK(block))
      note_changes(block, side == PAYOFF_FENCE_AFTER);
    release_memory();
  }
}

/* Puts each block's first element at the start of a cache line. */
HELPER size_t padding(const struct block *block) { return -lead_bytes(block) % 64; }

/* Blocks that each call must find as new come in copies, so that short calls are timed together. */
HELPER void allocate(void) {
  size_t restored = 0;
  for (EACH_BLOCK(block)) {
    if (!(block->flags & IS_RESTORED))
      continue;
    restored += block->stride = round_up(padding(block) + all_bytes(block), 64);
    if (block->global || block->layout->containers->path)
      copies = 1;
  }
  /* As many as stay in the first-level cache. */
  while (copies > 1 && copies * restored > 16384)
    copies /= 2;
  payoff_reset_every(copies);
  for (EACH_BLOCK(block)) {
    size_t bytes = block->stride ? copies * block->stride : padding(block) + all_bytes(block);
    char *memory = block->global;
    if (block->flags & IS_PLAIN) {
      enum payoff_type type = type_of(block->layout->fields);
      memory = payoff_output(type, bytes / size_of(type));
      payoff_name_output(memory, output_name(block->name, ""));
    } else if (!memory) {
      memory = payoff_input(bytes);
    }
    put_block(block, memory + padding(block));
    block->copies = block->start;
  }
  fill_all_slots();
}

HELPER void select_copy(size_t copy) {
  for (EACH_BLOCK(block))
    block->start = block->copies + copy * block->stride;
}

HELPER void restore(uint64_t call) {
  release_memory();
  for (size_t copy = 0; copy < copies; copy++) {
    select_copy(copy);
    for (EACH_BLOCK(block)) {
      if (!(block->flags & IS_RESTORED))
        continue;
      if (IS_FRESH && block->flags & IS_DRAWN)
        draw_block(block, block->start, 1 + call + copy);
      else
        undo_changes(block);
      fill_slots(block);
    }
  }
}

HELPER void collect(uint64_t calls) {
  select_copy((calls ? calls - 1 : 0) & (copies - 1));
  next_output = first_live_output;
  if (FOLLOWS_THE_HEAP)
    sort_allocations();
  for (EACH_BLOCK(block))
    if ((block->flags & (IS_CHECKED | IS_PLAIN)) == IS_CHECKED)
      keep_block(block);
}

HELPER void publish(struct output *output) {
  char *values = payoff_output(output->type, output->count);
  memcpy(values, output->values, output->count * size_of(output->type));
  payoff_name_output(output->values = values, output->name);
}

HELPER void prepare_for_calls(void) {
  int has_containers = 0;
  for (EACH_BLOCK(block)) {
    make(block);
    has_containers |= !!block->layout->containers->path;
  }
  call_beside_guard_pages();
  allocate();
  /* Only a call shows how long their outputs must be. */
  if (has_containers || FOLLOWS_THE_HEAP)
    call_function();
  first_live_output = output_count;
  collect(0);
  /* The sweep's own inputs come first, since the first difference is the one that is shown. */
  for (size_t i = 0; i < output_count; i++)
    publish(&outputs[(first_live_output + i) % output_count]);
  payoff_before_checks(collect);
}
