; The invariant step leaves the loop, and keeps `inbounds` only when that is still true.
; RUN: %opt -passes='gep-reassociation,verify' -S %s | FileCheck %s --implicit-check-not=getelementptr

declare i8 @next()
declare void @use(ptr)

; CHECK-LABEL: @both_forwards(
; CHECK: %swapped = getelementptr inbounds i16, ptr %base, i64 3
; CHECK: loop:
; CHECK: %p = getelementptr inbounds i32, ptr %swapped, i32 %i
define void @both_forwards(ptr %base, i64 %fixed) {
entry:
  br label %loop
loop:
  %byte = call i8 @next()
  %i = zext i8 %byte to i32
  %row = getelementptr inbounds i32, ptr %base, i32 %i
  %p = getelementptr inbounds i16, ptr %row, i64 3
  store i16 0, ptr %p
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @inner_not_inbounds(
; CHECK: %swapped = getelementptr i16, ptr %base, i64 3
; CHECK: loop:
; CHECK: %p = getelementptr i32, ptr %swapped, i32 %i
define void @inner_not_inbounds(ptr %base, i64 %fixed) {
entry:
  br label %loop
loop:
  %byte = call i8 @next()
  %i = zext i8 %byte to i32
  %row = getelementptr i32, ptr %base, i32 %i
  %p = getelementptr inbounds i16, ptr %row, i64 3
  store i16 0, ptr %p
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @outer_not_inbounds(
; CHECK: %swapped = getelementptr i16, ptr %base, i64 3
; CHECK: loop:
; CHECK: %p = getelementptr i32, ptr %swapped, i32 %i
define void @outer_not_inbounds(ptr %base, i64 %fixed) {
entry:
  br label %loop
loop:
  %byte = call i8 @next()
  %i = zext i8 %byte to i32
  %row = getelementptr inbounds i32, ptr %base, i32 %i
  %p = getelementptr i16, ptr %row, i64 3
  store i16 0, ptr %p
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @inner_may_go_backwards(
; CHECK: %swapped = getelementptr i16, ptr %base, i64 3
; CHECK: loop:
; CHECK: %p = getelementptr i32, ptr %swapped, i32 %i
define void @inner_may_go_backwards(ptr %base, i64 %fixed) {
entry:
  br label %loop
loop:
  %byte = call i8 @next()
  %i = sext i8 %byte to i32
  %row = getelementptr inbounds i32, ptr %base, i32 %i
  %p = getelementptr inbounds i16, ptr %row, i64 3
  store i16 0, ptr %p
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @outer_may_go_backwards(
; CHECK: %swapped = getelementptr i16, ptr %base, i64 %fixed
; CHECK: loop:
; CHECK: %p = getelementptr i32, ptr %swapped, i32 %i
define void @outer_may_go_backwards(ptr %base, i64 %fixed) {
entry:
  br label %loop
loop:
  %byte = call i8 @next()
  %i = zext i8 %byte to i32
  %row = getelementptr inbounds i32, ptr %base, i32 %i
  %p = getelementptr inbounds i16, ptr %row, i64 %fixed
  store i16 0, ptr %p
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @index_counts_differ(
; CHECK: %swapped = getelementptr { i8, [4 x i16] }, ptr %base, i64 0, i32 1, i64 %fixed
; CHECK: loop:
; CHECK: %p = getelementptr [8 x i64], ptr %swapped, i64 %fixed, i8 %byte
define void @index_counts_differ(ptr %base, i64 %fixed) {
entry:
  br label %loop
loop:
  %byte = call i8 @next()
  %row = getelementptr [8 x i64], ptr %base, i64 %fixed, i8 %byte
  %p = getelementptr { i8, [4 x i16] }, ptr %row, i64 0, i32 1, i64 %fixed
  store i16 0, ptr %p
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @three_steps(
; CHECK: [[ONE:%.*]] = getelementptr i16, ptr %base, i64 %fixed
; CHECK: [[TWO:%.*]] = getelementptr i8, ptr [[ONE]], i64 6
; CHECK: loop:
; CHECK: %p = getelementptr i32, ptr [[TWO]], i8 %byte
define void @three_steps(ptr %base, i64 %fixed) {
entry:
  br label %loop
loop:
  %byte = call i8 @next()
  %row = getelementptr i32, ptr %base, i8 %byte
  %cell = getelementptr i16, ptr %row, i64 %fixed
  %p = getelementptr i8, ptr %cell, i64 6
  store i16 0, ptr %p
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @copies_share_the_step(
; CHECK: %swapped = getelementptr i16, ptr %base, i64 %fixed
; CHECK: loop:
; CHECK: %p = getelementptr i32, ptr %swapped, i32 %i
; CHECK: %q = getelementptr i64, ptr %swapped, i32 %i
define void @copies_share_the_step(ptr %base, i64 %fixed) {
entry:
  br label %loop
loop:
  %byte = call i8 @next()
  %i = zext i8 %byte to i32
  %row = getelementptr i32, ptr %base, i32 %i
  %p = getelementptr i16, ptr %row, i64 %fixed
  %other = getelementptr i64, ptr %base, i32 %i
  %q = getelementptr i16, ptr %other, i64 %fixed
  store i16 0, ptr %p
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
