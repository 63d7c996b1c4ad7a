; passes: nvidia align-shared

@tile = internal addrspace(3) global [7 x float] undef, align 4
@flag = internal addrspace(3) global i8 undef, align 1
@nearly_all = internal addrspace(3) global [12287 x float] undef, align 4
@last = internal addrspace(3) global float undef, align 4
@beside_dynamic = internal addrspace(3) global [7 x float] undef, align 4
@dynamic = external addrspace(3) global [0 x i8], align 16

define ptx_kernel void @has_room() {
  store i8 0, ptr addrspace(3) @flag
  store float 0.0, ptr addrspace(3) getelementptr (float, ptr addrspace(3) @tile, i32 2)
  ret void
}

define ptx_kernel void @is_full() {
  store float 0.0, ptr addrspace(3) @last
  store float 0.0, ptr addrspace(3) @nearly_all
  ret void
}

define ptx_kernel void @may_be_full() {
  store float 0.0, ptr addrspace(3) @beside_dynamic
  store i8 0, ptr addrspace(3) @dynamic
  ret void
}

; ---- after ----
; unchanged: @flag @nearly_all @last @beside_dynamic @dynamic @has_room @is_full @may_be_full

@tile = internal addrspace(3) global [7 x float] undef, align 16
