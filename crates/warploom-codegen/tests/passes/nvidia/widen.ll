; passes: nvidia widen
; Two instances load together while both pass the bounds test, and else each runs alone. Blocks that
; are left over run singly.

define ptx_kernel void @copy(ptr %to, ptr %from, i32 %count) {
entry:
  %i = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %inside = icmp ult i32 %i, %count
  br i1 %inside, label %body, label %end
body:
  %source = getelementptr <4 x float>, ptr %from, i32 %i
  %value = load <4 x float>, ptr %source
  %target = getelementptr <4 x float>, ptr %to, i32 %i
  store <4 x float> %value, ptr %target
  br label %end
end:
  ret void
}

; One counter serves all instances.
define ptx_kernel void @common_loop(ptr %data, i32 %n) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %row = getelementptr [16 x double], ptr %data, i32 %block
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %place = getelementptr <2 x double>, ptr %row, i32 %i
  %pair = load <2 x double>, ptr %place
  %twice = fadd <2 x double> %pair, %pair
  store <2 x double> %twice, ptr %place
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; ---- after ----
; Note: on NVIDIA GPUs, large grids of `copy` run 2 blocks in one
; Note: on NVIDIA GPUs, large grids of `common_loop` run 2 blocks in one

define ptx_kernel void @copy(ptr %to, ptr %from, i32 %count) {
entry:
  %i = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %inside = icmp ult i32 %i, %count
  br i1 %inside, label %body, label %end

body:
  %0 = zext nneg i32 %i to i64
  %source = getelementptr <4 x float>, ptr %from, i64 %0
  %value = load <4 x float>, ptr %source, align 16
  %target = getelementptr <4 x float>, ptr %to, i64 %0
  store <4 x float> %value, ptr %target, align 16
  br label %end

end:
  ret void
}

define ptx_kernel void @common_loop(ptr %data, i32 %n) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %0 = zext nneg i32 %block to i64
  %row = getelementptr [16 x double], ptr %data, i64 %0
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %1 = sext i32 %i to i64
  %place = getelementptr <2 x double>, ptr %row, i64 %1
  %pair = load <2 x double>, ptr %place, align 16
  %twice = fadd <2 x double> %pair, %pair
  store <2 x double> %twice, ptr %place, align 16
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done

done:
  ret void
}

define ptx_kernel void @copy__widened(ptr %0, ptr %1, i32 %2, i32 %3) {
  %5 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %6 = lshr i32 %3, 1
  %7 = icmp samesign ult i32 %5, %6
  %8 = shl nuw i32 %5, 1
  %9 = and i32 %3, -2
  %10 = sub nsw i32 %5, %6
  %11 = add i32 %9, %10
  br i1 %7, label %12, label %39

12:
  %13 = icmp ult i32 %8, %2
  %14 = or disjoint i32 %8, 1
  %15 = icmp ult i32 %14, %2
  %16 = xor i1 %15, %13
  br i1 %16, label %17, label %18

common.ret:
  ret void

17:
  br i1 %13, label %29, label %28

18:
  br i1 %13, label %19, label %common.ret

19:
  %20 = sext i32 %8 to i64
  %21 = getelementptr <4 x float>, ptr %1, i64 %20
  %22 = sext i32 %14 to i64
  %23 = getelementptr <4 x float>, ptr %1, i64 %22
  %24 = load <4 x float>, ptr %21, align 16
  %25 = load <4 x float>, ptr %23, align 16
  %26 = getelementptr <4 x float>, ptr %0, i64 %20
  store <4 x float> %24, ptr %26, align 16
  %27 = getelementptr <4 x float>, ptr %0, i64 %22
  store <4 x float> %25, ptr %27, align 16
  br label %common.ret

28:
  br i1 %15, label %34, label %common.ret

29:
  %30 = sext i32 %8 to i64
  %31 = getelementptr <4 x float>, ptr %1, i64 %30
  %32 = load <4 x float>, ptr %31, align 16
  %33 = getelementptr <4 x float>, ptr %0, i64 %30
  store <4 x float> %32, ptr %33, align 16
  br label %28

34:
  %35 = sext i32 %14 to i64
  %36 = getelementptr <4 x float>, ptr %1, i64 %35
  %37 = load <4 x float>, ptr %36, align 16
  %38 = getelementptr <4 x float>, ptr %0, i64 %35
  store <4 x float> %37, ptr %38, align 16
  br label %common.ret

39:
  %40 = icmp ult i32 %11, %2
  br i1 %40, label %41, label %common.ret

41:
  %42 = sext i32 %11 to i64
  %43 = getelementptr <4 x float>, ptr %1, i64 %42
  %44 = load <4 x float>, ptr %43, align 16
  %45 = getelementptr <4 x float>, ptr %0, i64 %42
  store <4 x float> %44, ptr %45, align 16
  br label %common.ret
}

define ptx_kernel void @common_loop__widened(ptr %0, i32 %1, i32 %2) {
  %4 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %5 = lshr i32 %2, 1
  %6 = icmp samesign ult i32 %4, %5
  br i1 %6, label %7, label %22

7:
  %8 = shl nuw i32 %4, 1
  %9 = sext i32 %8 to i64
  %10 = getelementptr [16 x double], ptr %0, i64 %9
  %11 = getelementptr i8, ptr %10, i64 128
  br label %12

12:
  %.034 = phi i32 [ 0, %7 ], [ %19, %12 ]
  %13 = sext i32 %.034 to i64
  %14 = getelementptr <2 x double>, ptr %10, i64 %13
  %15 = getelementptr <2 x double>, ptr %11, i64 %13
  %16 = load <2 x double>, ptr %14, align 16
  %17 = load <2 x double>, ptr %15, align 16
  %18 = fadd <2 x double> %16, %16
  store <2 x double> %18, ptr %14, align 16
  %19 = add i32 %.034, 1
  %20 = icmp slt i32 %19, %1
  %21 = fadd <2 x double> %17, %17
  store <2 x double> %21, ptr %15, align 16
  br i1 %20, label %12, label %common.ret.loopexit

common.ret.loopexit:
  br label %common.ret

common.ret.loopexit35:
  br label %common.ret

common.ret:
  ret void

22:
  %23 = and i32 %2, -2
  %24 = sub nuw nsw i32 %4, %5
  %25 = add i32 %23, %24
  %26 = sext i32 %25 to i64
  %27 = getelementptr [16 x double], ptr %0, i64 %26
  br label %28

28:
  %.1 = phi i32 [ 0, %22 ], [ %33, %28 ]
  %29 = sext i32 %.1 to i64
  %30 = getelementptr <2 x double>, ptr %27, i64 %29
  %31 = load <2 x double>, ptr %30, align 16
  %32 = fadd <2 x double> %31, %31
  store <2 x double> %32, ptr %30, align 16
  %33 = add i32 %.1, 1
  %34 = icmp slt i32 %33, %1
  br i1 %34, label %28, label %common.ret.loopexit35
}
