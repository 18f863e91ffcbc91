; A misspelt transform is an error, not a variant that silently does nothing.
; RUN: not %opt -passes='default<O2>' -payoff-transform=licm -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=NAME
; RUN: not %clang -w -O2 -mllvm -payoff-transform=licm -S -o %t %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=NAME
; NAME: unknown transform 'licm'; expected one of {{.*}}conditional-promotion, {{.*}}min-finding

; RUN: not %opt -passes='conditional-promotion<cmov>' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=PARAMETER
; RUN: not %opt -passes=verify '-payoff-transform=conditional-promotion<' -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=PARAMETER
; PARAMETER: invalid parameter in {{.*}}; expected conditional-promotion[<branch|masked|select>]

; RUN: %opt -passes='default<O2>' -payoff-transform=min-finding \
; RUN:   -payoff-transform=conditional-promotion -payoff-transform=gep-reassociation \
; RUN:   -debug-pass-manager -disable-output %s 2>&1 | FileCheck %s --check-prefix=ORDER
; ORDER: Running pass: {{.*}}MinFindingPass
; ORDER-NOT: InstCombinePass
; ORDER: Running pass: {{.*}}ConditionalPromotionPass
; ORDER-NOT: InstCombinePass
; ORDER: Running pass: LoopVectorizePass
; ORDER: Running pass: {{.*}}GepReassociationPass
; ORDER-NOT: LICMPass

define void @nothing() {
  ret void
}
