; The invariant step goes back into the loop, after the varying one.
; RUN: %opt -passes='gep-reassociation<undo>,verify' -S %s \
; RUN:   | FileCheck %s --implicit-check-not=getelementptr

declare i8 @next()
declare void @use(ptr)

; CHECK-LABEL: @forwards(
; CHECK: loop:
; CHECK: %swapped = getelementptr inbounds i32, ptr %base, i32 %i
; CHECK: %p = getelementptr inbounds i16, ptr %swapped, i64 3
define void @forwards(ptr %base, i64 %fixed) {
entry:
  %column = getelementptr inbounds i16, ptr %base, i64 3
  br label %loop
loop:
  %byte = call i8 @next()
  %i = zext i8 %byte to i32
  %p = getelementptr inbounds i32, ptr %column, i32 %i
  store i16 0, ptr %p
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @unrolled_and_maybe_backwards(
; CHECK: loop:
; CHECK: [[ROW:%.*]] = getelementptr i32, ptr %base, i32 %i
; CHECK: %p = getelementptr i16, ptr [[ROW]], i64 %fixed
; CHECK: [[ROW:%.*]] = getelementptr i64, ptr %base, i32 %i
; CHECK: %q = getelementptr i16, ptr [[ROW]], i64 %fixed
define void @unrolled_and_maybe_backwards(ptr %base, i64 %fixed) {
entry:
  %column = getelementptr inbounds i16, ptr %base, i64 %fixed
  br label %loop
loop:
  %byte = call i8 @next()
  %i = zext i8 %byte to i32
  %p = getelementptr inbounds i32, ptr %column, i32 %i
  %q = getelementptr inbounds i64, ptr %column, i32 %i
  store i16 0, ptr %p
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @other_use(
; CHECK: %column = getelementptr
; CHECK: loop:
; CHECK: %p = getelementptr inbounds i32, ptr %column
define void @other_use(ptr %base, i64 %fixed) {
entry:
  %column = getelementptr inbounds i16, ptr %base, i64 %fixed
  br label %loop
loop:
  %byte = call i8 @next()
  %i = zext i8 %byte to i32
  %p = getelementptr inbounds i32, ptr %column, i32 %i
  store i16 0, ptr %p
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %exit
exit:
  call void @use(ptr %column)
  ret void
}
