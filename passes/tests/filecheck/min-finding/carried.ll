; A search whose reload LLVM has replaced says so. One that the source carries has no remark.
; RUN: %opt -passes=min-finding -pass-remarks-missed=min-finding -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=remark

; CHECK: remark: a.c:3:1: LLVM already carries the best element in a register
define i64 @two_searches(ptr %a, i64 %n, i32 %first) !dbg !3 {
entry:
  br label %loop

loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %least = phi i32 [ %first, %entry ], [ %least.next, %loop ], !dbg !4
  %low = phi i64 [ 0, %entry ], [ %low.next, %loop ]
  %most = phi i32 [ %first, %entry ], [ %most.next, %loop ]
  %high = phi i64 [ 0, %entry ], [ %high.next, %loop ]
  %address = getelementptr i32, ptr %a, i64 %i
  %element = load i32, ptr %address
  %below = icmp slt i32 %element, %least
  %low.next = select i1 %below, i64 %i, i64 %low
  %least.next = call i32 @llvm.smin.i32(i32 %element, i32 %least)
  %above = icmp sgt i32 %element, %most
  %high.next = select i1 %above, i64 %i, i64 %high
  %most.next = select i1 %above, i32 %element, i32 %most
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop

exit:
  %span = sub i64 %high.next, %low.next
  ret i64 %span
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "two_searches", file: !1, type: !5, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 3, column: 1, scope: !3)
!5 = !DISubroutineType(types: !{})
