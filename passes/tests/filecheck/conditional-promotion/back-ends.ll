; Whatever a lowering accepts, the back end can compile. Each case gives a target, the types of the
; value and of its address, and the decisions of <branch>, <masked> and <select>.
; RUN: decides() { for how in branch masked select; do \
; RUN:     sed "s/VALUE/$2/g; s/ADDRESS/$3/g" %s \
; RUN:       | %opt $1 -passes="conditional-promotion<$how>" -pass-remarks-output=%t.yaml \
; RUN:       | llc $1 -o /dev/null || return; \
; RUN:     awk '/^Name:/ { print $2 }' %t.yaml; \
; RUN:   done | paste -s -d ' ' | grep -x "$4"; }
; RUN: sve='-mtriple=aarch64 -mcpu=neoverse-v1' avx2='-mtriple=x86_64 -mcpu=x86-64-v3'
; RUN: rvv='-mtriple=riscv64 -mattr=+v,+zvfhmin,+zvfbfmin'

; RUN: decides "$sve" half ptr 'Promoted Promoted Promoted'
; RUN: decides "$sve" i64 ptr 'Promoted Promoted Promoted'
; RUN: decides "$sve" bfloat ptr 'UnsupportedType UnsupportedType UnsupportedType'
; RUN: decides "$sve" i128 ptr 'Promoted UnsupportedType Promoted'
; RUN: decides "$rvv" '<4 x bfloat>' ptr 'UnsupportedType UnsupportedType UnsupportedType'
; RUN: decides "$avx2" '<16 x i32>' ptr 'Promoted UnsupportedType Promoted'
; RUN: decides "$avx2" '<32 x i32>' ptr 'UnsupportedType UnsupportedType UnsupportedType'
; RUN: decides "$avx2" i32 'ptr addrspace(256)' 'Promoted Promoted UnsupportedType'
; RUN: decides "$avx2" i32 'ptr addrspace(270)' 'Promoted UnsupportedType UnsupportedType'

define void @exchange(ADDRESS noalias %cell, ptr noalias %values, ptr noalias %wanted, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at.flag = getelementptr i8, ptr %wanted, i64 %i
  %flag = load i8, ptr %at.flag
  %taken = icmp ne i8 %flag, 0
  br i1 %taken, label %then, label %latch
then:
  %at.value = getelementptr VALUE, ptr %values, i64 %i
  %new = load VALUE, ptr %at.value
  %old = load VALUE, ADDRESS %cell
  store VALUE %old, ptr %at.value
  store VALUE %new, ADDRESS %cell
  br label %latch
latch:
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
