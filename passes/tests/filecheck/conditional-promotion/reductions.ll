; A reduction starts from its identity and reads memory only at the exit.
; RUN: %opt -passes='conditional-promotion,verify' -S %s | FileCheck %s --implicit-check-not='= load'

declare i1 @test(i32) nounwind willreturn memory(none)
declare i32 @llvm.smax.i32(i32, i32)

; CHECK-LABEL: @sum_loses_overflow_flags(
; CHECK: phi i32 [ 0, %entry ]
; CHECK: %new = add i32 %
; CHECK: exit:
; CHECK: [[OLD:%.*]] = load i32, ptr %p
; CHECK-NEXT: [[ALL:%.*]] = add i32 [[OLD]],
; CHECK-NEXT: store i32 [[ALL]], ptr %p
define void @sum_loses_overflow_flags(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  %old = load i32, ptr %p
  %new = add nuw nsw i32 %old, %i
  store i32 %new, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @difference(
; CHECK: phi i32 [ 0, %entry ]
; CHECK: %new = sub i32 %
; CHECK: exit:
; CHECK: [[OLD:%.*]] = load i32, ptr %p
; CHECK-NEXT: [[ALL:%.*]] = add i32 [[OLD]],
; CHECK-NEXT: store i32 [[ALL]], ptr %p
define void @difference(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  %old = load i32, ptr %p
  %new = sub nsw i32 %old, %i
  store i32 %new, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @product(
; CHECK: phi i32 [ 1, %entry ]
; CHECK: exit:
; CHECK: [[OLD:%.*]] = load i32, ptr %p
; CHECK-NEXT: [[ALL:%.*]] = mul i32 [[OLD]],
; CHECK-NEXT: store i32 [[ALL]], ptr %p
define void @product(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  %old = load i32, ptr %p
  %new = mul i32 %i, %old
  store i32 %new, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @mask(
; CHECK: phi i32 [ -1, %entry ]
; CHECK: exit:
; CHECK: [[OLD:%.*]] = load i32, ptr %p
; CHECK-NEXT: [[ALL:%.*]] = and i32 [[OLD]],
; CHECK-NEXT: store i32 [[ALL]], ptr %p
define void @mask(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  %old = load i32, ptr %p
  %new = and i32 %old, %i
  store i32 %new, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @bits_lose_disjoint(
; CHECK: phi i32 [ 0, %entry ]
; CHECK: %new = or i32 %
; CHECK: exit:
; CHECK: [[OLD:%.*]] = load i32, ptr %p
; CHECK-NEXT: [[ALL:%.*]] = or i32 [[OLD]],
; CHECK-NEXT: store i32 [[ALL]], ptr %p
define void @bits_lose_disjoint(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  %old = load i32, ptr %p
  %new = or disjoint i32 %old, %i
  store i32 %new, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @maximum(
; CHECK: phi i32 [ -2147483648, %entry ]
; CHECK: exit:
; CHECK: [[OLD:%.*]] = load i32, ptr %p
; CHECK-NEXT: [[ALL:%.*]] = call i32 @llvm.smax.i32(i32 [[OLD]],
; CHECK-NEXT: store i32 [[ALL]], ptr %p
define void @maximum(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  %old = load i32, ptr %p
  %new = call i32 @llvm.smax.i32(i32 %old, i32 %i)
  store i32 %new, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @float_sum(
; CHECK: phi float [ -0.000000e+00, %entry ]
; CHECK: exit:
; CHECK: [[OLD:%.*]] = load float, ptr %p
; CHECK-NEXT: [[ALL:%.*]] = fadd float [[OLD]],
; CHECK-NEXT: store float [[ALL]], ptr %p
define void @float_sum(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  %old = load float, ptr %p
  %new = fadd reassoc float %old, 1.0
  store float %new, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
