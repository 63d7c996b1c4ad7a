; passes: nvidia make-reducible

define void @two_ways_in(ptr %x, i32 %way) {
entry:
  switch i32 %way, label %first [ i32 1, label %second ]
first:
  store i32 1, ptr %x
  br label %second
second:
  %more = load volatile i1, ptr %x
  br i1 %more, label %first, label %done
done:
  ret void
}

define void @keeps_its_switch(ptr %x, i32 %way) {
entry:
  switch i32 %way, label %done [ i32 1, label %loop ]
loop:
  %more = load volatile i1, ptr %x
  br i1 %more, label %loop, label %done
done:
  ret void
}

; ---- after ----
; unchanged: @keeps_its_switch

define void @two_ways_in(ptr %x, i32 %way) {
entry:
  %"reg2mem alloca point" = bitcast i32 0 to i32
  br label %LeafBlock

LeafBlock:
  %SwitchLeaf = icmp eq i32 %way, 1
  br i1 %SwitchLeaf, label %LeafBlock.second_crit_edge, label %LeafBlock.first_crit_edge

LeafBlock.first_crit_edge:
  br label %irr.guard

LeafBlock.second_crit_edge:
  br label %irr.guard

first:
  store i32 1, ptr %x, align 4
  br label %second

second:
  %more = load volatile i1, ptr %x, align 1
  br i1 %more, label %second.first_crit_edge, label %done

second.first_crit_edge:
  br label %irr.guard

done:
  ret void

irr.guard:
  %Guard.first = phi i1 [ true, %second.first_crit_edge ], [ true, %LeafBlock.first_crit_edge ], [ false, %LeafBlock.second_crit_edge ]
  call void asm sideeffect "", ""() convergent
  br i1 %Guard.first, label %first, label %second
}
