; Addresses that a stack slot or a masked access cannot simply stand in for.
; RUN: %opt -passes='conditional-promotion<branch>,verify' -S %s | FileCheck %s --check-prefix=BRANCH
; RUN: %opt -passes='conditional-promotion<masked>,verify' -S %s | FileCheck %s --check-prefix=LEFT
; RUN: %opt -passes='conditional-promotion<select>,verify' -S %s \
; RUN:   | FileCheck %s --check-prefixes=SELECT,LEFT

declare i1 @test(i32) nounwind willreturn memory(none)

; SELECT-LABEL: @page_aligned(
; SELECT: %dummy = alloca i32, align 4{{$}}
; SELECT: [[TO:%.*]] = select i1 {{.*}}, ptr %p, ptr %dummy
; SELECT-NEXT: store i32 {{.*}}, ptr [[TO]], align 4{{$}}
define void @page_aligned(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  store i32 %i, ptr %p, align 65536
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; BRANCH-LABEL: @swift_error(
; BRANCH: exit:
; BRANCH: store ptr {{.*}}, ptr %error
; LEFT-LABEL: @swift_error(
; LEFT: then:
; LEFT-NEXT: store ptr %cause, ptr %error
define swiftcc void @swift_error(ptr swifterror %error, ptr %cause, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  store ptr %cause, ptr %error
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
