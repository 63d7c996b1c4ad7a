; passes: nvidia hide-counters

define ptx_kernel void @waits(ptr addrspace(1) %x, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr i32, ptr addrspace(1) %x, i32 %i
  %value = load i32, ptr addrspace(1) %element
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  store i32 %value, ptr addrspace(1) %x
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define ptx_kernel void @tight(ptr addrspace(1) %x, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr i32, ptr addrspace(1) %x, i32 %i
  %value = load i32, ptr addrspace(1) %element
  store i32 %value, ptr addrspace(1) %x
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; ---- after ----
; unchanged: @tight

define ptx_kernel void @waits(ptr addrspace(1) %x, i32 %n) {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %0, %loop ]
  %element = getelementptr i32, ptr addrspace(1) %x, i32 %i
  %value = load i32, ptr addrspace(1) %element, align 4
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  store i32 %value, ptr addrspace(1) %x, align 4
  %next = add nsw i32 %i, 1
  %0 = freeze i32 %next
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done

done:
  ret void
}
