; passes: cpu move-bfloats

define i16 @moves(ptr %from, ptr %to, i16 %bits, i1 %changes) {
entry:
  %pair = load <2 x bfloat>, ptr %from, align 2
  br i1 %changes, label %change, label %join
change:
  %given = bitcast i16 %bits to bfloat
  %changed = insertelement <2 x bfloat> %pair, bfloat %given, i32 1
  br label %join
join:
  %either = phi <2 x bfloat> [ %pair, %entry ], [ %changed, %change ]
  store <2 x bfloat> %either, ptr %to
  %low = extractelement <2 x bfloat> %either, i32 0
  %chosen = select i1 %changes, bfloat %low, bfloat 1.0
  %result = bitcast bfloat %chosen to i16
  ret i16 %result
}

define half @halves(ptr %from) {
  %value = load half, ptr %from
  ret half %value
}

; ---- after ----
; unchanged: @halves

define i16 @moves(ptr %from, ptr %to, i16 %bits, i1 %changes) {
entry:
  %0 = load <2 x i16>, ptr %from, align 2
  br i1 %changes, label %change, label %join

change:
  %1 = insertelement <2 x i16> %0, i16 %bits, i32 1
  br label %join

join:
  %2 = phi <2 x i16> [ %0, %entry ], [ %1, %change ]
  store <2 x i16> %2, ptr %to, align 4
  %3 = extractelement <2 x i16> %2, i32 0
  %4 = select i1 %changes, i16 %3, i16 16256
  ret i16 %4
}
