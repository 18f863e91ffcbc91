; A store is written back at every exit of the outermost loop that allows it, and a load never is.
; RUN: %opt -passes='conditional-promotion,verify' -S %s | FileCheck %s --implicit-check-not='store i32'

declare i1 @test(i32) nounwind willreturn memory(none)

; CHECK-LABEL: @nest(
; CHECK: {{^}}early:
; CHECK: store i32 {{.*}}, ptr %p
; CHECK: ret i32 1
; CHECK: {{^}}exit:
; CHECK: store i32 {{.*}}, ptr %p
; CHECK: ret i32 0
define i32 @nest(ptr %p, i32 %n) {
entry:
  br label %outer
outer:
  br label %loop
loop:
  %i = phi i32 [ 0, %outer ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  store i32 %i, ptr %p
  %stop = icmp eq i32 %i, 7
  br i1 %stop, label %early, label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %outer.latch
outer.latch:
  %again = call i1 @test(i32 %n)
  br i1 %again, label %outer, label %exit
early:
  ret i32 1
exit:
  ret i32 0
}

; CHECK-LABEL: @only_loads(
; CHECK: %valid{{.*}} = phi i1 [ false, %entry ]
define void @only_loads(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  %x = load i32, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
