; passes: nvidia widen
; Both instances load together, each in its own part of the dynamic shared memory. Then each follows its data alone.

@dynamic = external addrspace(3) global [0 x i8], align 16

define ptx_kernel void @follows_data(ptr %data) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %place = getelementptr i128, ptr %data, i32 %block
  %value = load i128, ptr %place
  %set = icmp ne i128 %value, 0
  br i1 %set, label %keep, label %end
keep:
  store i128 %value, ptr addrspace(3) @dynamic
  br label %end
end:
  ret void
}

; ---- after ----
; Note: on NVIDIA GPUs, large grids of `follows_data` run 2 blocks in one
; unchanged: @dynamic

define ptx_kernel void @follows_data(ptr %data) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %0 = zext nneg i32 %block to i64
  %place = getelementptr i128, ptr %data, i64 %0
  %value = load i128, ptr %place, align 4
  %set.not = icmp eq i128 %value, 0
  br i1 %set.not, label %end, label %keep

keep:
  store i128 %value, ptr addrspace(3) @dynamic, align 4
  br label %end

end:
  ret void
}

define ptx_kernel void @follows_data__widened(ptr %0, i32 %1) {
  %3 = call i32 @llvm.nvvm.read.ptx.sreg.dynamic_smem_size()
  %4 = lshr i32 %3, 1
  %5 = and i32 %4, 2147483520
  %6 = zext nneg i32 %5 to i64
  %7 = getelementptr i8, ptr addrspace(3) @dynamic, i64 %6
  %8 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %9 = lshr i32 %1, 1
  %10 = icmp samesign ult i32 %8, %9
  br i1 %10, label %11, label %21

11:
  %12 = shl nuw i32 %8, 1
  %13 = sext i32 %12 to i64
  %14 = getelementptr i128, ptr %0, i64 %13
  %15 = getelementptr i8, ptr %14, i64 16
  %16 = load i128, ptr %14, align 4
  %17 = load i128, ptr %15, align 4
  %.not17 = icmp eq i128 %16, 0
  %.not18 = icmp eq i128 %17, 0
  br i1 %.not17, label %18, label %19

common.ret:
  ret void

18:
  br i1 %.not18, label %common.ret, label %20

19:
  store i128 %16, ptr addrspace(3) @dynamic, align 4
  br label %18

20:
  store i128 %17, ptr addrspace(3) %7, align 4
  br label %common.ret

21:
  %22 = and i32 %1, -2
  %23 = sub nuw nsw i32 %8, %9
  %24 = add i32 %22, %23
  %25 = sext i32 %24 to i64
  %26 = getelementptr i128, ptr %0, i64 %25
  %27 = load i128, ptr %26, align 4
  %.not = icmp eq i128 %27, 0
  br i1 %.not, label %common.ret, label %28

28:
  store i128 %27, ptr addrspace(3) @dynamic, align 4
  br label %common.ret
}
