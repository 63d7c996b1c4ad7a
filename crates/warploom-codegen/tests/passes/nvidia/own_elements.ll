; passes: nvidia infer-spaces

; The sum stays in a register.
define ptx_kernel void @own(ptr "warploom.restricted" %sums, i64 %n) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr i64, ptr %sums, i32 %thread
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = load i64, ptr %own
  %new = add i64 %sum, %i
  store i64 %new, ptr %own
  br label %latch
latch:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A thread that does not store may read what its neighbour did.
define ptx_kernel void @some_store(ptr "warploom.restricted" %sums, i64 %n) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %pair = lshr i32 %thread, 1
  %own = getelementptr i64, ptr %sums, i32 %pair
  %leads = trunc i32 %thread to i1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = load i64, ptr %own
  %new = add i64 %sum, %i
  br i1 %leads, label %store, label %latch
store:
  store i64 %new, ptr %own
  br label %latch
latch:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; One thread wins the race, and all must learn which.
define ptx_kernel void @contested(ptr "warploom.restricted" %sums, i64 %n) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr i64, ptr %sums, i64 %n
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = load i64, ptr %own
  %new = add i64 %sum, %i
  store i64 %new, ptr %own
  br label %latch
latch:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; ---- after ----

define ptx_kernel void @own(ptr noalias "warploom.restricted" %sums, i64 %n) {
entry:
  %0 = addrspacecast ptr %sums to ptr addrspace(1)
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x() willreturn
  %1 = zext nneg i32 %thread to i64
  %own = getelementptr i64, ptr addrspace(1) %0, i64 %1
  %own.promoted = load i64, ptr addrspace(1) %own, align 4, !alias.scope !
  br label %loop

loop:
  %sum1 = phi i64 [ %own.promoted, %entry ], [ %new, %loop ]
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %new = add i64 %sum1, %i
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0) willreturn
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done

done:
  store i64 %new, ptr addrspace(1) %own, align 4, !alias.scope !
  ret void
}

define ptx_kernel void @some_store(ptr "warploom.restricted" %sums, i64 %n) {
entry:
  %0 = addrspacecast ptr %sums to ptr addrspace(1)
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %pair = lshr i32 %thread, 1
  %1 = zext nneg i32 %pair to i64
  %own = getelementptr i64, ptr addrspace(1) %0, i64 %1
  %leads = trunc i32 %thread to i1
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %leads, label %store, label %latch

store:
  %sum = load i64, ptr addrspace(1) %own, align 4, !alias.scope !
  %new = add i64 %sum, %i
  store i64 %new, ptr addrspace(1) %own, align 4, !alias.scope !
  br label %latch

latch:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done

done:
  ret void
}

define ptx_kernel void @contested(ptr "warploom.restricted" %sums, i64 %n) {
entry:
  %0 = addrspacecast ptr %sums to ptr addrspace(1)
  %own = getelementptr i64, ptr addrspace(1) %0, i64 %n
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = load i64, ptr addrspace(1) %own, align 4, !alias.scope !
  %new = add i64 %sum, %i
  store i64 %new, ptr addrspace(1) %own, align 4, !alias.scope !
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done

done:
  ret void
}
