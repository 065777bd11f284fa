// Faults with a label, a fix, and each kind of expansion.
.ifdef AGAIN
    v_ad_f32 v0, v1, v2
.else
AGAIN = 1
.macro again
.rept 1
.include "faults.s"
.endr
.endm
again
    v_add_f32_e64 v0, s1, s2
.warning "stop"
.endif
