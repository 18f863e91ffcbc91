// RUN: set_of() { echo '{"subject": "conditional-promotion", "features_from": "compiler", "arch": "x86_64", \
// RUN:   "core": "znver3", "evidence": "measured", "profiled": '$1', "measured": {}, "rules": [{"id": "'$2'", \
// RUN:   "action": "conditional-promotion<select>", "when": {"trip_count": {"min": '$3', "max": 900}}}]}' | tr -d '\\'; }
// RUN: gated() { echo '{"version": 2, "decisions": ['"$1"']}' > %t.json; shift; \
// RUN:   %clang --target=x86_64-linux-gnu -march=znver3 -O2 -fno-unroll-loops -mllvm -payoff-policy=%t.json \
// RUN:   -Rpass=conditional -Rpass-missed=conditional -S -o %t.s %s "$@" 2>&1; }
// RUN: clang-22 -O2 -fprofile-instr-generate=%t.raw %s -o %t.exe && %t.exe
// RUN: llvm-profdata-22 merge --text %t.raw -o %t.text && llvm-profdata merge %t.text -o %t.prof
// RUN: plain=$(set_of false plain 100) profiled=$(set_of true guided 100)
// RUN: gated "$plain, $profiled" -fprofile-instr-use=%t.prof | FileCheck %s --check-prefix=GUIDED
// RUN: gated "$plain" -fprofile-instr-use=%t.prof | FileCheck %s --check-prefix=BORROWED
// RUN: gated "$profiled, $plain" | FileCheck %s --check-prefix=PLAIN
// RUN: FileCheck %s --check-prefix=LAYOUT < %t.s
// RUN: gated "$profiled" | FileCheck %s --check-prefix=NONE
// RUN: gated "$(set_of false lone 900)" | FileCheck %s --check-prefix=LONE
// GUIDED: rule guided {{.*}}<select> (trip count 400, branch probability 0.2500
// BORROWED: rule plain {{.*}}<select> (trip count 400
// PLAIN: rule plain {{.*}} a copy of the loop that runs at trip counts from 100 to 900
// NONE: the policy has nothing for the core 'znver3' without a profile
// LONE: no rule of the policy applies

// A short loop must not take a branch to get past the copy.
// LAYOUT: cmpq $80{{[01]}},
// LAYOUT-NEXT: {{jb|jbe}} .LBB

__attribute__((noinline)) void sum(const int *restrict a, long n, int *restrict total) {
  for (long i = 0; i < n; i++)
    if (a[i] > 2)
      *total += a[i];
}

int a[400], total;
volatile long n = 400;

int main(void) {
  for (int i = 0; i < 400; i++)
    a[i] = i % 4;
  for (int call = 0; call < 10000; call++)
    sum(a, n, &total);
}
