; passes: nvidia infer-spaces

@tile = internal addrspace(3) global float undef

; The store to shared memory cannot change what the structure points to, so that is loaded once.
define ptx_kernel void @structure(ptr readonly byval({ ptr }) %arguments) {
  %data = load ptr, ptr %arguments
  %first = load float, ptr %data
  store float %first, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  %again = load float, ptr %data
  %twice = fadd float %first, %again
  store float %twice, ptr %data
  ret void
}

; %x becomes noalias.
define ptx_kernel void @writes_restricted(ptr noalias %y, ptr readonly %x) {
  %value = load float, ptr %x
  store float %value, ptr %y
  ret void
}

; %z may be %x.
define ptx_kernel void @writes_any(ptr noalias %y, ptr %z, ptr readonly %x) {
  %value = load float, ptr %x
  store float %value, ptr %y
  store float %value, ptr %z
  ret void
}

; It may be waiting for another kernel to write %x.
define ptx_kernel void @waits(ptr noalias %y, ptr readonly %x) {
  fence acquire
  %value = load float, ptr %x
  store float %value, ptr %y
  ret void
}

; The store to %y cannot change %x, but the barrier can: two loads are left of three.
define ptx_kernel void @synchronizes(ptr "warploom.restricted" %y, ptr "warploom.restricted" %x) {
  %first = load i32, ptr %x
  store i32 %first, ptr %y
  %second = load i32, ptr %x
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %third = load i32, ptr %x
  %sum = add i32 %second, %third
  store i32 %sum, ptr %x
  ret void
}

; A relaxed update orders nothing, so the load goes. The one after the update that acquires stays.
define ptx_kernel void @counts(ptr "warploom.restricted" %x, ptr "warploom.restricted" %count) {
  store i32 1, ptr %x
  %ticket = atomicrmw add ptr %count, i32 1 monotonic
  %first = load i32, ptr %x
  %other = atomicrmw add ptr %count, i32 %first acquire
  %second = load i32, ptr %x
  %last = atomicrmw add ptr %count, i32 %second monotonic
  ret void
}

; ---- after ----
; unchanged: @tile

define ptx_kernel void @structure(ptr readonly byval({ ptr }) %arguments) {
  %1 = load ptr, ptr %arguments, align 8
  %2 = addrspacecast ptr %1 to ptr addrspace(1)
  %first = load float, ptr addrspace(1) %2, align 4
  store float %first, ptr addrspace(3) @tile, align 4
  %twice = fadd float %first, %first
  store float %twice, ptr addrspace(1) %2, align 4
  ret void
}

define ptx_kernel void @writes_restricted(ptr noalias %y, ptr noalias readonly %x) {
  %1 = addrspacecast ptr %x to ptr addrspace(1)
  %2 = addrspacecast ptr %y to ptr addrspace(1)
  %value = load float, ptr addrspace(1) %1, align 4
  store float %value, ptr addrspace(1) %2, align 4
  ret void
}

define ptx_kernel void @writes_any(ptr noalias %y, ptr %z, ptr readonly %x) {
  %1 = addrspacecast ptr %x to ptr addrspace(1)
  %2 = addrspacecast ptr %y to ptr addrspace(1)
  %3 = addrspacecast ptr %z to ptr addrspace(1)
  %value = load float, ptr addrspace(1) %1, align 4
  store float %value, ptr addrspace(1) %2, align 4
  store float %value, ptr addrspace(1) %3, align 4
  ret void
}

define ptx_kernel void @waits(ptr noalias %y, ptr readonly %x) {
  %1 = addrspacecast ptr %x to ptr addrspace(1)
  %2 = addrspacecast ptr %y to ptr addrspace(1)
  fence acquire
  %value = load float, ptr addrspace(1) %1, align 4
  store float %value, ptr addrspace(1) %2, align 4
  ret void
}

define ptx_kernel void @synchronizes(ptr "warploom.restricted" %y, ptr "warploom.restricted" %x) {
  %1 = addrspacecast ptr %x to ptr addrspace(1)
  %2 = addrspacecast ptr %y to ptr addrspace(1)
  %first = load i32, ptr addrspace(1) %1, align 4, !alias.scope !, !noalias !
  store i32 %first, ptr addrspace(1) %2, align 4, !alias.scope !, !noalias !
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %third = load i32, ptr addrspace(1) %1, align 4, !alias.scope !, !noalias !
  %sum = add i32 %first, %third
  store i32 %sum, ptr addrspace(1) %1, align 4, !alias.scope !, !noalias !
  ret void
}

define ptx_kernel void @counts(ptr "warploom.restricted" %x, ptr "warploom.restricted" %count) {
  %1 = addrspacecast ptr %x to ptr addrspace(1)
  %2 = addrspacecast ptr %count to ptr addrspace(1)
  store i32 1, ptr addrspace(1) %1, align 4, !alias.scope !, !noalias !
  %ticket = atomicrmw add ptr addrspace(1) %2, i32 1 monotonic, align 4, !alias.scope !, !noalias !
  %other = atomicrmw add ptr addrspace(1) %2, i32 1 acquire, align 4, !alias.scope !, !noalias !
  %second = load i32, ptr addrspace(1) %1, align 4, !alias.scope !, !noalias !
  %last = atomicrmw add ptr addrspace(1) %2, i32 %second monotonic, align 4, !alias.scope !, !noalias !
  ret void
}
