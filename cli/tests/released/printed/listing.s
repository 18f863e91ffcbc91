	.file	"google.cpp"
	.section	.text.startup,"ax",@progbits
	.p2align	4                               # -- Begin function __cxx_global_var_init
	.type	__cxx_global_var_init,@function
__cxx_global_var_init:                  # @__cxx_global_var_init
	.cfi_startproc
# %bb.0:
	pushq	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	movq	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	callq	_ZN9benchmark8internal17InitializeStreamsEv@PLT
	movl	%eax, _ZN9benchmark8internalL18stream_init_anchorE(%rip)
	popq	%rbp
	.cfi_def_cfa %rsp, 8
	retq
.Lfunc_end0:
	.size	__cxx_global_var_init, .Lfunc_end0-__cxx_global_var_init
	.cfi_endproc
                                        # -- End function
	.p2align	4                               # -- Begin function __cxx_global_var_init.1
	.type	__cxx_global_var_init.1,@function
__cxx_global_var_init.1:                # @__cxx_global_var_init.1
.Lfunc_begin0:
	.cfi_startproc
	.cfi_personality 155, DW.ref.__gxx_personality_v0
	.cfi_lsda 27, .Lexception0
# %bb.0:
	pushq	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	movq	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	subq	$32, %rsp
	movl	$232, %edi
	callq	_Znwm@PLT
	movq	%rax, %rdi
	movq	%rdi, %rax
	movq	%rax, -24(%rbp)                 # 8-byte Spill
.Ltmp0:                                 # EH_LABEL
	leaq	.L.str(%rip), %rsi
	leaq	_ZL5fixedRN9benchmark5StateE(%rip), %rdx
	callq	_ZN9benchmark8internal17FunctionBenchmarkC2EPKcPFvRNS_5StateEE
.Ltmp1:                                 # EH_LABEL
	jmp	.LBB1_1
.LBB1_1:
	movq	-24(%rbp), %rdi                 # 8-byte Reload
	callq	_ZN9benchmark8internal25RegisterBenchmarkInternalEPNS0_9BenchmarkE@PLT
	movq	%rax, %rdi
	callq	_ZN9benchmark8internal9Benchmark13UseManualTimeEv@PLT
	movq	%rax, _ZL27benchmark_uniq_2_benchmark_(%rip)
	addq	$32, %rsp
	popq	%rbp
	.cfi_def_cfa %rsp, 8
	retq
.LBB1_2:
	.cfi_def_cfa %rbp, 16
.Ltmp2:                                 # EH_LABEL
	movq	-24(%rbp), %rdi                 # 8-byte Reload
	movq	%rax, %rcx
	movl	%edx, %eax
	movq	%rcx, -8(%rbp)
	movl	%eax, -12(%rbp)
	movl	$232, %esi
	callq	_ZdlPvm@PLT
# %bb.3:
	movq	-8(%rbp), %rdi
	callq	_Unwind_Resume@PLT
.Lfunc_end1:
	.size	__cxx_global_var_init.1, .Lfunc_end1-__cxx_global_var_init.1
	.cfi_endproc
	.section	.gcc_except_table,"a",@progbits
	.p2align	2, 0x0
GCC_except_table1:
.Lexception0:
	.byte	255                             # @LPStart Encoding = omit
	.byte	255                             # @TType Encoding = omit
	.byte	1                               # Call site Encoding = uleb128
	.uleb128 .Lcst_end0-.Lcst_begin0
.Lcst_begin0:
	.uleb128 .Lfunc_begin0-.Lfunc_begin0    # >> Call Site 1 <<
	.uleb128 .Ltmp0-.Lfunc_begin0           #   Call between .Lfunc_begin0 and .Ltmp0
	.byte	0                               #     has no landing pad
	.byte	0                               #   On action: cleanup
	.uleb128 .Ltmp0-.Lfunc_begin0           # >> Call Site 2 <<
	.uleb128 .Ltmp1-.Ltmp0                  #   Call between .Ltmp0 and .Ltmp1
	.uleb128 .Ltmp2-.Lfunc_begin0           #     jumps to .Ltmp2
	.byte	0                               #   On action: cleanup
	.uleb128 .Ltmp1-.Lfunc_begin0           # >> Call Site 3 <<
	.uleb128 .Lfunc_end1-.Ltmp1             #   Call between .Ltmp1 and .Lfunc_end1
	.byte	0                               #     has no landing pad
	.byte	0                               #   On action: cleanup
.Lcst_end0:
	.p2align	2, 0x0
                                        # -- End function
	.section	.rodata.cst8,"aM",@progbits,8
	.p2align	3, 0x0                          # -- Begin function _ZL5fixedRN9benchmark5StateE
.LCPI2_0:
	.quad	0x3eb0c6f7a0b5ed8d              # double 9.9999999999999995E-7
	.text
	.p2align	4
	.type	_ZL5fixedRN9benchmark5StateE,@function
_ZL5fixedRN9benchmark5StateE:           # @_ZL5fixedRN9benchmark5StateE
	.cfi_startproc
# %bb.0:
	pushq	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	movq	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	subq	$208, %rsp
	movq	%rdi, -120(%rbp)
	movq	-120(%rbp), %rax
	movq	%rax, -128(%rbp)
	movq	-128(%rbp), %rax
	movq	%rax, -112(%rbp)
	movq	-112(%rbp), %rax
	leaq	-104(%rbp), %rcx
	movq	%rcx, -16(%rbp)
	movq	%rax, -24(%rbp)
	movq	-16(%rbp), %rax
	movq	%rax, -176(%rbp)                # 8-byte Spill
	movq	-24(%rbp), %rax
	testb	$1, 26(%rax)
	je	.LBB2_2
# %bb.1:
	xorl	%eax, %eax
                                        # kill: def $rax killed $eax
	movq	%rax, -184(%rbp)                # 8-byte Spill
	jmp	.LBB2_3
.LBB2_2:
	movq	-24(%rbp), %rax
	movq	16(%rax), %rax
	movq	%rax, -184(%rbp)                # 8-byte Spill
.LBB2_3:
	movq	-176(%rbp), %rax                # 8-byte Reload
	movq	-184(%rbp), %rcx                # 8-byte Reload
	movq	%rcx, (%rax)
	movq	-24(%rbp), %rcx
	movq	%rcx, 8(%rax)
	movq	-104(%rbp), %rcx
	movq	-96(%rbp), %rax
	movq	%rcx, -144(%rbp)
	movq	%rax, -136(%rbp)
	movq	-128(%rbp), %rax
	movq	%rax, -88(%rbp)
	movq	-88(%rbp), %rdi
	callq	_ZN9benchmark5State16StartKeepRunningEv@PLT
	leaq	-80(%rbp), %rax
	movq	%rax, -8(%rbp)
	movq	-8(%rbp), %rax
	movq	$0, (%rax)
	movq	$0, 8(%rax)
	movq	-80(%rbp), %rcx
	movq	-72(%rbp), %rax
	movq	%rcx, -160(%rbp)
	movq	%rax, -152(%rbp)
.LBB2_4:                                # =>This Inner Loop Header: Depth=1
	leaq	-144(%rbp), %rax
	movq	%rax, -56(%rbp)
	leaq	-160(%rbp), %rax
	movq	%rax, -64(%rbp)
	movq	-56(%rbp), %rax
	movq	%rax, -192(%rbp)                # 8-byte Spill
	cmpq	$0, (%rax)
	je	.LBB2_6
# %bb.5:                                #   in Loop: Header=BB2_4 Depth=1
	movb	$1, -41(%rbp)
	jmp	.LBB2_7
.LBB2_6:                                #   in Loop: Header=BB2_4 Depth=1
	movq	-192(%rbp), %rax                # 8-byte Reload
	movq	8(%rax), %rdi
	callq	_ZN9benchmark5State17FinishKeepRunningEv@PLT
	movb	$0, -41(%rbp)
.LBB2_7:                                #   in Loop: Header=BB2_4 Depth=1
	testb	$1, -41(%rbp)
	jne	.LBB2_8
	jmp	.LBB2_12
.LBB2_8:                                #   in Loop: Header=BB2_4 Depth=1
	leaq	-144(%rbp), %rax
	movq	%rax, -40(%rbp)
	movq	-120(%rbp), %rdi
	movsd	.LCPI2_0(%rip), %xmm0           # xmm0 = [9.9999999999999995E-7,0.0E+0]
	callq	_ZN9benchmark5State16SetIterationTimeEd@PLT
# %bb.9:                                #   in Loop: Header=BB2_4 Depth=1
	leaq	-144(%rbp), %rax
	movq	%rax, -32(%rbp)
	movq	-32(%rbp), %rax
	movq	%rax, -200(%rbp)                # 8-byte Spill
	cmpq	$0, (%rax)
	jg	.LBB2_11
# %bb.10:
	leaq	.L.str.2(%rip), %rdi
	leaq	.L.str.3(%rip), %rsi
	movl	$943, %edx                      # imm = 0x3AF
	leaq	.L__PRETTY_FUNCTION__._ZN9benchmark5State13StateIteratorppEv(%rip), %rcx
	callq	__assert_fail@PLT
.LBB2_11:                               #   in Loop: Header=BB2_4 Depth=1
	movq	-200(%rbp), %rax                # 8-byte Reload
	movq	(%rax), %rcx
	addq	$-1, %rcx
	movq	%rcx, (%rax)
	jmp	.LBB2_4
.LBB2_12:
	addq	$208, %rsp
	popq	%rbp
	.cfi_def_cfa %rsp, 8
	retq
.Lfunc_end2:
	.size	_ZL5fixedRN9benchmark5StateE, .Lfunc_end2-_ZL5fixedRN9benchmark5StateE
	.cfi_endproc
                                        # -- End function
	.section	.text._ZN9benchmark8internal17FunctionBenchmarkC2EPKcPFvRNS_5StateEE,"axG",@progbits,_ZN9benchmark8internal17FunctionBenchmarkC2EPKcPFvRNS_5StateEE,comdat
	.weak	_ZN9benchmark8internal17FunctionBenchmarkC2EPKcPFvRNS_5StateEE # -- Begin function _ZN9benchmark8internal17FunctionBenchmarkC2EPKcPFvRNS_5StateEE
	.p2align	4
	.type	_ZN9benchmark8internal17FunctionBenchmarkC2EPKcPFvRNS_5StateEE,@function
_ZN9benchmark8internal17FunctionBenchmarkC2EPKcPFvRNS_5StateEE: # @_ZN9benchmark8internal17FunctionBenchmarkC2EPKcPFvRNS_5StateEE
	.cfi_startproc
# %bb.0:
	pushq	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	movq	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	subq	$32, %rsp
	movq	%rdi, -8(%rbp)
	movq	%rsi, -16(%rbp)
	movq	%rdx, -24(%rbp)
	movq	-8(%rbp), %rdi
	movq	%rdi, -32(%rbp)                 # 8-byte Spill
	movq	-16(%rbp), %rsi
	callq	_ZN9benchmark8internal9BenchmarkC2EPKc@PLT
	movq	-32(%rbp), %rax                 # 8-byte Reload
	movq	_ZTVN9benchmark8internal17FunctionBenchmarkE@GOTPCREL(%rip), %rcx
	addq	$16, %rcx
	movq	%rcx, (%rax)
	movq	-24(%rbp), %rcx
	movq	%rcx, 224(%rax)
	addq	$32, %rsp
	popq	%rbp
	.cfi_def_cfa %rsp, 8
	retq
.Lfunc_end3:
	.size	_ZN9benchmark8internal17FunctionBenchmarkC2EPKcPFvRNS_5StateEE, .Lfunc_end3-_ZN9benchmark8internal17FunctionBenchmarkC2EPKcPFvRNS_5StateEE
	.cfi_endproc
                                        # -- End function
	.text
	.globl	main                            # -- Begin function main
	.p2align	4
	.type	main,@function
main:                                   # @main
	.cfi_startproc
# %bb.0:
	pushq	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	movq	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	subq	$48, %rsp
	movl	$0, -4(%rbp)
	movl	%edi, -8(%rbp)
	movq	%rsi, -16(%rbp)
	movq	.L__const.main.arg0_default(%rip), %rax
	movq	%rax, -26(%rbp)
	movw	.L__const.main.arg0_default+8(%rip), %ax
	movw	%ax, -18(%rbp)
	leaq	-26(%rbp), %rax
	movq	%rax, -40(%rbp)
	cmpq	$0, -16(%rbp)
	jne	.LBB4_2
# %bb.1:
	movl	$1, -8(%rbp)
	leaq	-40(%rbp), %rax
	movq	%rax, -16(%rbp)
.LBB4_2:
	movq	-16(%rbp), %rsi
	leaq	-8(%rbp), %rdi
	movq	_ZN9benchmark16PrintDefaultHelpEv@GOTPCREL(%rip), %rdx
	callq	_ZN9benchmark10InitializeEPiPPcPFvvE@PLT
	movl	-8(%rbp), %edi
	movq	-16(%rbp), %rsi
	callq	_ZN9benchmark27ReportUnrecognizedArgumentsEiPPc@PLT
	testb	$1, %al
	jne	.LBB4_3
	jmp	.LBB4_4
.LBB4_3:
	movl	$1, -4(%rbp)
	jmp	.LBB4_5
.LBB4_4:
	callq	_ZN9benchmark22RunSpecifiedBenchmarksEv@PLT
	callq	_ZN9benchmark8ShutdownEv@PLT
	movl	$0, -4(%rbp)
.LBB4_5:
	movl	-4(%rbp), %eax
	addq	$48, %rsp
	popq	%rbp
	.cfi_def_cfa %rsp, 8
	retq
.Lfunc_end4:
	.size	main, .Lfunc_end4-main
	.cfi_endproc
                                        # -- End function
	.section	.text.startup,"ax",@progbits
	.p2align	4                               # -- Begin function _GLOBAL__sub_I_google.cpp
	.type	_GLOBAL__sub_I_google.cpp,@function
_GLOBAL__sub_I_google.cpp:              # @_GLOBAL__sub_I_google.cpp
	.cfi_startproc
# %bb.0:
	pushq	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	movq	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	callq	__cxx_global_var_init
	callq	__cxx_global_var_init.1
	popq	%rbp
	.cfi_def_cfa %rsp, 8
	retq
.Lfunc_end5:
	.size	_GLOBAL__sub_I_google.cpp, .Lfunc_end5-_GLOBAL__sub_I_google.cpp
	.cfi_endproc
                                        # -- End function
	.type	_ZN9benchmark8internalL18stream_init_anchorE,@object # @_ZN9benchmark8internalL18stream_init_anchorE
	.local	_ZN9benchmark8internalL18stream_init_anchorE
	.comm	_ZN9benchmark8internalL18stream_init_anchorE,4,4
	.type	_ZL27benchmark_uniq_2_benchmark_,@object # @_ZL27benchmark_uniq_2_benchmark_
	.local	_ZL27benchmark_uniq_2_benchmark_
	.comm	_ZL27benchmark_uniq_2_benchmark_,8,8
	.type	.L.str,@object                  # @.str
	.section	.rodata.str1.1,"aMS",@progbits,1
.L.str:
	.asciz	"fixed"
	.size	.L.str, 6

	.type	.L__const.main.arg0_default,@object # @__const.main.arg0_default
.L__const.main.arg0_default:
	.asciz	"benchmark"
	.size	.L__const.main.arg0_default, 10

	.type	.L.str.2,@object                # @.str.2
.L.str.2:
	.asciz	"cached_ > 0"
	.size	.L.str.2, 12

	.type	.L.str.3,@object                # @.str.3
.L.str.3:
	.asciz	"/usr/include/benchmark/benchmark.h"
	.size	.L.str.3, 35

	.type	.L__PRETTY_FUNCTION__._ZN9benchmark5State13StateIteratorppEv,@object # @__PRETTY_FUNCTION__._ZN9benchmark5State13StateIteratorppEv
.L__PRETTY_FUNCTION__._ZN9benchmark5State13StateIteratorppEv:
	.asciz	"StateIterator &benchmark::State::StateIterator::operator++()"
	.size	.L__PRETTY_FUNCTION__._ZN9benchmark5State13StateIteratorppEv, 61

	.section	.init_array,"aw",@init_array
	.p2align	3, 0x0
	.quad	_GLOBAL__sub_I_google.cpp
	.hidden	DW.ref.__gxx_personality_v0
	.weak	DW.ref.__gxx_personality_v0
	.section	.data.DW.ref.__gxx_personality_v0,"awG",@progbits,DW.ref.__gxx_personality_v0,comdat
	.p2align	3, 0x0
	.type	DW.ref.__gxx_personality_v0,@object
	.size	DW.ref.__gxx_personality_v0, 8
DW.ref.__gxx_personality_v0:
	.quad	__gxx_personality_v0
	.ident	"Debian clang version 22.1.8 (1~deb12u1)"
	.section	".note.GNU-stack","",@progbits
	.addrsig
	.addrsig_sym __cxx_global_var_init
	.addrsig_sym _ZN9benchmark8internal17InitializeStreamsEv
	.addrsig_sym __cxx_global_var_init.1
	.addrsig_sym _ZN9benchmark8internal25RegisterBenchmarkInternalEPNS0_9BenchmarkE
	.addrsig_sym _Znwm
	.addrsig_sym _ZL5fixedRN9benchmark5StateE
	.addrsig_sym __gxx_personality_v0
	.addrsig_sym _ZdlPvm
	.addrsig_sym _ZN9benchmark8internal9Benchmark13UseManualTimeEv
	.addrsig_sym _ZN9benchmark10InitializeEPiPPcPFvvE
	.addrsig_sym _ZN9benchmark16PrintDefaultHelpEv
	.addrsig_sym _ZN9benchmark27ReportUnrecognizedArgumentsEiPPc
	.addrsig_sym _ZN9benchmark22RunSpecifiedBenchmarksEv
	.addrsig_sym _ZN9benchmark8ShutdownEv
	.addrsig_sym _ZN9benchmark5State16SetIterationTimeEd
	.addrsig_sym _ZN9benchmark5State16StartKeepRunningEv
	.addrsig_sym _ZN9benchmark5State17FinishKeepRunningEv
	.addrsig_sym __assert_fail
	.addrsig_sym _GLOBAL__sub_I_google.cpp
	.addrsig_sym _Unwind_Resume
	.addrsig_sym _ZN9benchmark8internalL18stream_init_anchorE
	.addrsig_sym _ZL27benchmark_uniq_2_benchmark_
