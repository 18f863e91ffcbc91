; No access moves past anything that may synchronize with another thread. Each case puts one
; statement in the loop, and names the decisions of conditional-promotion and of min-finding.
; RUN: decides() { sed "s/^  STATEMENT/$1/" %s \
; RUN:   | %opt -passes='conditional-promotion,min-finding' -disable-output -pass-remarks-output=- \
; RUN:   | awk '/^Name:/ { print $2 }' | paste -s -d ' ' | grep -x "$2"; }

; RUN: decides 'call void @touches(ptr @flag)' 'MaySynchronize MaySynchronize'
; RUN: decides 'call void @touches(ptr @flag) nosync' 'Promoted Carried'
; RUN: decides 'call void @touches(ptr @flag) memory(argmem: write)' 'MaySynchronize MaySynchronize'
; RUN: decides 'call void @touches(ptr @flag) memory(argmem: read)' 'Promoted Carried'
; RUN: decides 'call void @has_private_state()' 'MaySynchronize MaySynchronize'
; RUN: decides 'call void @barrier()' 'MaySynchronize MaySynchronize'
; RUN: decides 'call double @sqrt(double 2.0)' 'Promoted Carried'
; RUN: decides 'call void @llvm.memset.p0.i64(ptr @flag, i8 0, i64 4, i1 false)' 'Promoted Carried'
; RUN: decides 'call void @llvm.memset.p0.i64(ptr @flag, i8 0, i64 4, i1 true)' \
; RUN:   'VolatileOrAtomic VolatileOrAtomic'
; RUN: decides 'atomicrmw add ptr @flag, i32 1 monotonic' 'VolatileOrAtomic VolatileOrAtomic'

target triple = "x86_64-linux-gnu"

@flag = global i32 0

declare void @touches(ptr) nounwind willreturn memory(argmem: readwrite)
declare void @has_private_state() nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @barrier() nounwind willreturn convergent memory(none)
declare double @sqrt(double) nounwind willreturn memory(write)

define i64 @search_and_note(ptr noalias %a, ptr noalias %least, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %latch ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %latch ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i64 %i, i64 %best
  br i1 %better, label %then, label %latch
then:
  store i32 %new, ptr %least
  br label %latch
latch:
  STATEMENT
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}
