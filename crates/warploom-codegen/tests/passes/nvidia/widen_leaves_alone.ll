; passes: nvidia widen
; What widening must leave alone. Each kernel would be widened but for the one thing named.

; It may be waiting for another block.
define ptx_kernel void @volatile(ptr %data) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %place = getelementptr i32, ptr %data, i32 %block
  %value = load volatile i32, ptr %place
  store i32 %value, ptr %data
  ret void
}

; So may this.
define ptx_kernel void @fence(ptr %data) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %place = getelementptr i32, ptr %data, i32 %block
  fence seq_cst
  %value = load i32, ptr %place
  store i32 %value, ptr %data
  ret void
}

; It sees the order of blocks.
define ptx_kernel void @atomic_result(ptr %data) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %place = getelementptr i32, ptr %data, i32 %block
  %ticket = atomicrmw add ptr %data, i32 1 monotonic
  store i32 %ticket, ptr %place
  ret void
}

; It sees where it runs.
define ptx_kernel void @hardware(ptr %data) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %place = getelementptr i32, ptr %data, i32 %block
  %unit = call i32 @llvm.nvvm.read.ptx.sreg.smid()
  store i32 %unit, ptr %place
  ret void
}

; Instances would share the array.
define ptx_kernel void @local_array(ptr %data) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %place = getelementptr i32, ptr %data, i32 %block
  %own = alloca [4 x i32]
  store ptr %own, ptr %place
  ret void
}

; And this copy of a structure.
define ptx_kernel void @written_argument(ptr %data, ptr byval(i32) %copy) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %place = getelementptr i32, ptr %data, i32 %block
  store i32 %block, ptr %copy
  %value = load i32, ptr %place
  store i32 %value, ptr %data
  ret void
}

; Instances that run one after the other would each wait at the barrier.
define ptx_kernel void @divergent_barrier(ptr %data) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %place = getelementptr i32, ptr %data, i32 %block
  %first = icmp eq i32 %block, 0
  br i1 %first, label %wait, label %end
wait:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br label %end
end:
  ret void
}

; Instances would leave in different iterations.
define ptx_kernel void @divergent_loop(ptr %data) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %place = getelementptr i32, ptr %data, i32 %block
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %block
  br i1 %more, label %loop, label %end
end:
  ret void
}

; Its loop only computes.
define ptx_kernel void @computing_loop(ptr %data) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  br label %loop
loop:
  %x = phi i32 [ %block, %entry ], [ %next, %loop ]
  %next = mul i32 %x, %x
  %more = icmp ugt i32 %next, 1000
  br i1 %more, label %loop, label %end
end:
  store i32 %x, ptr %data
  ret void
}

; It has enough bytes in flight.
define ptx_kernel void @wide_loads(ptr %data) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %place = getelementptr i32, ptr %data, i32 %block
  %value = load <4 x double>, ptr %place
  store <4 x double> %value, ptr %data
  ret void
}

; Too few blocks would fit on a multiprocessor.
@large = internal addrspace(3) global [2048 x i32] undef
define ptx_kernel void @large_shared(ptr %data) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %place = getelementptr i32, ptr %data, i32 %block
  store i32 %block, ptr addrspace(3) @large
  %value = load i32, ptr %place
  store i32 %value, ptr %data
  ret void
}

; One more argument would pass the limit.
define ptx_kernel void @arguments_of_4096(ptr %data, ptr readonly byval([1022 x i32]) %table) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %place = getelementptr i32, ptr %data, i32 %block
  %value = load i32, ptr %place
  store i32 %value, ptr %data
  ret void
}

; One more argument would pass the limit.
define ptx_kernel void @arguments_of_32764(ptr %data, ptr readonly byval([8189 x i32]) %table) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %place = getelementptr i32, ptr %data, i32 %block
  %value = load i32, ptr %place
  store i32 %value, ptr %data
  ret void
}

; Its loop loads nothing, and each instance would divide by itself.
define ptx_kernel void @divides_apart(ptr %data, i32 %n) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %place = getelementptr float, ptr %data, i32 %block
  %value = load float, ptr %place
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %edge = sitofp i32 %i to float
  %crosses = fcmp olt float %value, %edge
  br i1 %crosses, label %divide, label %latch
divide:
  %slope = fdiv float 1.0, %edge
  store float %slope, ptr %place
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A record of three fields is enough for a thread to have in flight.
define ptx_kernel void @records(ptr %data) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %index = add i32 %block, %thread
  %first = mul i32 %index, 3
  %at.x = getelementptr double, ptr %data, i32 %first
  %at.y = getelementptr i8, ptr %at.x, i64 8
  %at.z = getelementptr i8, ptr %at.x, i64 16
  %x = load double, ptr %at.x
  %y = load double, ptr %at.y
  %z = load double, ptr %at.z
  %xy = fadd double %x, %y
  %sum = fadd double %xy, %z
  store double %sum, ptr %at.x
  ret void
}

; Instances would come to the store in different iterations, and the first one's counter would end the loop for all.
define ptx_kernel void @meets_in_other_iterations(ptr %data, i32 %n) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %place = getelementptr i32, ptr %data, i32 %block
  %bits = load i32, ptr %place
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %i, 1
  %shifted = lshr i32 %bits, %i
  %skips = trunc i32 %shifted to i1
  br i1 %skips, label %latch, label %keep
keep:
  store i32 %i, ptr %place
  %more = icmp slt i32 %i, %n
  br i1 %more, label %latch, label %done
latch:
  br label %loop
done:
  ret void
}

define ptx_kernel void @search(ptr %table, i32 %n) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = phi i32 [ %block, %entry ], [ %found, %loop ]
  %place = getelementptr i32, ptr %table, i32 %at
  %found = load i32, ptr %place
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %found, ptr %place
  ret void
}

define ptx_kernel void @only_atomics(ptr %total) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %old = atomicrmw add ptr %total, i32 %block monotonic
  ret void
}

; ---- after ----
; unchanged: @large @volatile @fence @atomic_result @hardware @local_array @written_argument @divergent_barrier @divergent_loop @computing_loop @wide_loads @large_shared @arguments_of_4096 @arguments_of_32764 @divides_apart @records @meets_in_other_iterations @search @only_atomics
