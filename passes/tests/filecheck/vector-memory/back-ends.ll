; The rules make no masked access that a back end cannot compile. Each case gives a target, the
; element and address types, the gather's mangled name, and the decision.
; RUN: decides() { sed "s/VALUE/$2/g; s/ADDRESS/$3/g; s/MANGLED/$4/" %s \
; RUN:     | %opt $1 -passes='vector-memory<uniform;consecutive>' -pass-remarks-output=%t.yaml \
; RUN:     | llc $1 -o /dev/null; \
; RUN:   awk '/^Name:/ { print $2 }' %t.yaml | uniq | paste -s -d ' ' | grep -x "$5"; }
; RUN: sve='-mtriple=aarch64 -mcpu=neoverse-v1' avx2='-mtriple=x86_64 -mcpu=x86-64-v3'

; RUN: decides "$sve" half ptr v4f16.v4p0 'Uniform Consecutive'
; RUN: decides "$sve" double ptr v4f64.v4p0 'Uniform Consecutive'
; RUN: decides "$sve" bfloat ptr v4bf16.v4p0 UnsupportedType
; RUN: decides "$avx2" ptr ptr v4p0.v4p0 'Uniform Consecutive'
; RUN: decides "$avx2" i32 'ptr addrspace(270)' v4i32.v4p270 UnsupportedType

define <4 x VALUE> @two_gathers(ADDRESS %p, <4 x i1> %m) {
  %same = getelementptr VALUE, ADDRESS %p, <4 x i64> zeroinitializer
  %first = call <4 x VALUE> @llvm.masked.gather.MANGLED(<4 x ADDRESS> %same, i32 2, <4 x i1> %m, <4 x VALUE> poison)
  %row = getelementptr VALUE, ADDRESS %p, <4 x i64> <i64 0, i64 1, i64 2, i64 3>
  %off = xor <4 x i1> %m, <i1 true, i1 true, i1 true, i1 true>
  %both = call <4 x VALUE> @llvm.masked.gather.MANGLED(<4 x ADDRESS> %row, i32 2, <4 x i1> %off, <4 x VALUE> %first)
  ret <4 x VALUE> %both
}
